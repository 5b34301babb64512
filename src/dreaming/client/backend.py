"""An operation is written once, as a method of `Local` that names its route.

`Remote` makes its requests from that, and `web.operations` its routes.
"""

from collections.abc import Callable
from dataclasses import dataclass
from inspect import Signature, signature
from typing import TYPE_CHECKING, Any, TypeAlias, TypeVar

from dreaming.vocabulary import Access

if TYPE_CHECKING:
    from dreaming.client.local import Local
    from dreaming.client.remote import Remote

Backend: TypeAlias = "Local | Remote"
F = TypeVar("F", bound=Callable[..., Any])


@dataclass(frozen=True)
class Operation:
    function: Callable[..., Any]
    method: str
    path: str
    role: Access | None
    fields: dict[str, Any]

    @property
    def signature(self) -> Signature:
        whole = signature(self.function)
        return whole.replace(parameters=list(whole.parameters.values())[1:])

    @property
    def scope_fields(self) -> tuple[str, ...]:
        """The parts of the scope that a request names. An id in the path tells the project."""
        project = () if "{id}" in self.path else ("project",)
        return tuple(filter(self.sends, (*project, "user", "agent"))) if self.role is Access.AGENT else project

    def sends(self, argument: str) -> bool:
        return self.fields.get(argument) is not False

    def sent_as(self, argument: str) -> str:
        """An argument's name in the path, query or body. The first one is the path's `id`."""
        if "{id}" in self.path and argument == next(iter(self.signature.parameters)):
            return "id"
        return getattr(self.fields.get(argument), "alias", None) or argument


def operation(route: str, role: Access | None, **fields: Any) -> Callable[[F], F]:
    """List a method of `Local`. `role` is the least that may call it, or None if its route is written by hand.

    `fields` gives an argument a description, a pydantic `Field`, or False to keep it out of the request.
    With `by_agent`, a caller may lower its own trust.
    """

    def listed(function: F) -> F:
        method, path = route.split()
        vars(function)["operation"] = Operation(function, method, path, role, fields)
        return function

    return listed
