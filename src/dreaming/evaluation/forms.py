"""Reading label files. A fault is reported with its file and its line or field."""

import json
from pathlib import Path
from typing import Annotated, Any, TypeVar

from pydantic import BaseModel, StringConstraints, ValidationError

from dreaming.errors import BadInput

Form = TypeVar("Form", bound=BaseModel)
Text = Annotated[str, StringConstraints(pattern=r"\S")]


def text_of(path: Path) -> str:
    try:
        data = path.read_bytes()
        return data.decode("utf-16" if data[:2] in (b"\xff\xfe", b"\xfe\xff") else "utf-8-sig")
    except OSError as error:
        raise BadInput(f"{path} cannot be read: {error.strerror}.") from error
    except UnicodeDecodeError as error:
        number = data.count(b"\n", 0, error.start) + 1
        raise BadInput(f"{path}, line {number}: it is not UTF-8 text.") from error


def lines(path: Path, form: type[Form], may_be_cut: str = "") -> dict[int, Form]:
    """Each line's record, by its number. A file that is not there has none.

    A last line that starts like `may_be_cut` and has no end is passed over.
    """
    *whole, last = text_of(path).split("\n") if path.exists() else [""]
    cut = may_be_cut and last.startswith(may_be_cut[: len(last)]) and not last.endswith("}}")
    numbered = enumerate(whole if cut else [*whole, last], 1)
    return {
        number: _checked(_decoded(line, path, number), form, f"{path}, line {number}")
        for number, line in numbered
        if line.strip()
    }


def document(path: Path, form: type[Form]) -> Form:
    return _checked(_decoded(text_of(path), path, 1), form, str(path))


def _decoded(text: str, path: Path, first_line: int) -> Any:
    try:
        return json.loads(text)
    except json.JSONDecodeError as error:
        raise BadInput(f"{path}, line {first_line + error.lineno - 1}: not JSON ({error.msg}).") from error
    except (ValueError, RecursionError) as error:
        raise BadInput(f"{path}, line {first_line}: its JSON is too deep or too large.") from error


def _checked(value: Any, form: type[Form], where: str) -> Form:
    if not isinstance(value, dict):
        raise BadInput(f"{where}: expected a JSON object.")
    try:
        return form.model_validate(value)
    except ValidationError as error:
        first = error.errors()[0]
        why = "It is blank" if first["type"] == "string_pattern_mismatch" else first["msg"]
        raise BadInput(f"{where}: `{'.'.join(map(str, first['loc']))}`: {why}.") from error
