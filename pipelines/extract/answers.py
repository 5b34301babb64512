"""The shapes of the model's answers. Some servers do not enforce a schema, so a stray label loses no lesson."""

from collections.abc import Iterable
from typing import Annotated, Any, Literal

from pydantic import BaseModel, BeforeValidator, Field

from dreaming.pipelines.types import Candidate, Remark, Whom
from dreaming.records import Trigger
from dreaming.vocabulary import Kind
from dreaming.worklog import Worklog

_Said = Literal["rule", "request", "retraction", "finding", "joke", "quoted"]
_On = Literal["error", "command", "forbidden", "path", "topic"]


def _among(labels: Iterable[str], otherwise: str) -> BeforeValidator:
    return BeforeValidator(lambda label: str(label).lower() if str(label).lower() in tuple(labels) else otherwise)


def _at_most(count: int) -> Any:
    return Field([], json_schema_extra={"maxItems": count})


class _Trigger(BaseModel):
    on: Annotated[_On, _among(("error", "command", "forbidden", "path"), "topic")]
    text: str = ""


class Advice(BaseModel):
    """What a dream and a night both say of a lesson."""

    text: str
    kind: Annotated[Kind, _among(Kind, Kind.FACT)] = Kind.FACT
    whom: Annotated[Whom, _among(Whom, Whom.TEAM)] = Whom.TEAM
    always: bool = False
    triggers: list[_Trigger] = _at_most(4)

    def moments(self) -> tuple[Trigger, ...]:
        return tuple(
            Trigger(on=one.on.replace("forbidden", "command"), text=words, stop=one.on == "forbidden")
            for one in self.triggers
            if (words := " ".join(one.text.split()).strip("`"))
        )


class _Cited(BaseModel):
    turn: int = -1
    quote: str = ""


class _Note(_Cited):
    text: str

    def candidate(self) -> Candidate:
        return Candidate(self.text, Kind.CONVENTION, self.turn, self.quote, remark=Remark.REQUEST)


class _Offer(Advice, _Cited):
    reason: str = ""
    remark: Annotated[_Said, _among(set(Remark) - {Remark.UNREAD}, Remark.REQUEST)] = "rule"
    until: str = ""
    branch: str = ""
    folder: str = ""

    def candidate(self) -> Candidate:
        plain = self.model_dump(exclude={"triggers", "remark"})
        return Candidate(**plain, remark=Remark(self.remark), triggers=self.moments())


class Answer(BaseModel):
    worklog: Worklog
    lessons: list[_Offer] = Field(json_schema_extra={"maxItems": 15})
    observations: list[_Note] = _at_most(20)


class LaterAnswer(Answer):
    withdrawn: list[int] = []
