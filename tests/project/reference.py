"""Writes docs/reference.md, and adds what is new to the snapshot of the surface: python -m tests.project.reference"""

import inspect
import json
from dataclasses import MISSING
from pathlib import Path

from dreaming.settings import Settings
from tests.project.surface import commands, inputs, routes, surface

PAGE = Path(__file__).parents[2] / "docs" / "reference.md"
SNAPSHOT = Path(__file__).with_name("surface.json")
COMMON = {"--project", "--json"}


def page():
    return "\n".join(
        [
            "# Reference\n",
            "Generated from the code by `python -m tests.project.reference`; a test keeps it current.\n",
            "## Settings\n",
            "Settings are environment variables, or are [saved](setup.md). `dreaming project` overrides the policy,",
            "the daily budget and the schedule for one project.\n",
            "| Variable | Default | Meaning |\n|---|---|---|",
            *(_setting(name, field) for name, field in Settings.variables().items()),
            "\n## Commands\n",
            "Commands take `--json` (data on stdout, progress on stderr) and `--project NAME` after their name, where",
            "the usage line shows them. Exit 0 means done, 1 that some work failed, and 2 bad usage or input.",
            *(_command(name, one) for name, one in list(commands())[1:] if not one.hidden),
            "\n## HTTP API\n",
            'Send `Authorization: Bearer TOKEN`. An error is `{"detail": message}`. A running server shows the full',
            "schemas at `/docs`. Inputs in bold are required.\n",
            "| Route | Inputs | Does |\n|---|---|---|",
            *(_route(name, operation) for name, operation in routes()),
            "",
        ]
    )


def _cell(text):
    return " ".join(str(text or "").split()).replace("|", "\\|")


def _setting(name, field):
    default = "" if field.default in (MISSING, None, "") else f"`{field.default}`"
    return f"| `{name}` | {default} | {_cell(field.metadata['help'])} |"


def _command(name, command):
    shown = [one for one in command.params if not one.hidden]
    words = [one.metavar or one.name.upper() for one in shown if one.param_type_name == "argument"]
    words += [f"[{one.opts[0]}]" for one in shown if one.opts[0] in COMMON]
    lines = [f"\n### `{' '.join([name, *words])}`\n", inspect.cleandoc(command.help or "")]
    options = [one for one in shown if one.param_type_name == "option" and one.opts[0] not in COMMON]
    if options:
        lines.append("")
    for one in options:
        default = f" Default: `{one.default}`." if one.default and not one.is_flag else ""
        lines.append(f"- `{one.opts[0]}`: {_cell(one.help)}{default}")
    return "\n".join(lines)


def _route(name, operation):
    taken = ", ".join(f"**{field}**" if required else field for field, required in inputs(operation).items())
    return f"| `{name}` | {taken} | {_cell(operation.get('description'))} |"


def grown(snapshot, now):
    """Nothing is ever taken out of the snapshot, or made required in it."""
    merged = {name: dict(parts) for name, parts in snapshot.items()}
    for name, parts in now.items():
        for part, required in parts.items():
            merged.setdefault(name, {}).setdefault(part, required and name not in snapshot)
        merged.setdefault(name, {})
    return merged


if __name__ == "__main__":
    PAGE.write_text(page())
    lines = grown(json.loads(SNAPSHOT.read_text()) if SNAPSHOT.exists() else {}, surface()).items()
    SNAPSHOT.write_text(
        "{\n" + ",\n".join(f"{json.dumps(name)}: {json.dumps(parts)}" for name, parts in lines) + "\n}\n"
    )
