"""Commands on tokens and webhook secrets."""

from typing import Annotated, Any

import typer

from dreaming.cli.operating import OneProject, own_runtime
from dreaming.cli.options import Json
from dreaming.cli.terminal import answer, line, listing, note
from dreaming.errors import BadInput
from dreaming.vocabulary import Access

app = typer.Typer(help="Make, list and revoke tokens and webhook secrets.", no_args_is_help=True)


@app.command()
def create(
    name: Annotated[str, typer.Argument(help="What it is for. Without --user, the history shows this name.")],
    role: Annotated[Access, typer.Option(help="What it may do.")] = Access.AGENT,
    project: Annotated[
        list[str] | None, typer.Option(metavar="NAME", help="A project that it is for; repeat it. Default: all.")
    ] = None,
    user: Annotated[
        str | None, typer.Option(metavar="NAME", help="Bind it to this person: it can name and reach nobody else.")
    ] = None,
    webhook: Annotated[
        bool, typer.Option("--webhook", help="Make a Standard Webhooks secret, which can only send sessions.")
    ] = False,
    as_json: Json = False,
) -> None:
    """Make a token. It is shown once."""
    from dreaming.store import tokens

    if webhook and role is not Access.AGENT:
        raise BadInput("A webhook secret can only send sessions, so it takes no --role.")
    runtime, projects = own_runtime(), project or []
    with runtime.store.write() as db:
        if webhook:
            row, token = tokens.issue_secret(db, name, projects, runtime.clock(), user)
        else:
            row, token = tokens.issue(db, name, role, projects, runtime.clock(), user)
    answer(tokens.public(row) | {"token": token}, as_json, lambda _: print(token))
    note(f"Keep it now: it is not shown again. To revoke it: dreaming token revoke {row.id}")


@app.command("list")
def list_(project: OneProject = None, as_json: Json = False) -> None:
    """List tokens and webhook secrets, without their values."""
    from dreaming.store import tokens

    with own_runtime().store.read() as db:
        found = [tokens.public(row) for row in tokens.listed(db, project)]
    listing(found, as_json, _show, "There are no tokens. Make one with: dreaming token create NAME")


@app.command()
def revoke(
    wanted: Annotated[str, typer.Argument(metavar="ID", help="From `dreaming token list`.")], as_json: Json = False
) -> None:
    """Stop a token or a webhook secret from working, at once."""
    from dreaming.store import tokens

    runtime = own_runtime()
    with runtime.store.write() as db:
        revoked = tokens.public(tokens.revoke(db, wanted, runtime.clock()))
    answer(revoked, as_json, _show)


def _show(one: dict[str, Any]) -> None:
    kind = "webhook secret" if one["webhook"] else one["role"]
    kind += f" for {one['user']}" if one["user"] else ""
    projects = ", ".join(one["projects"]) or "every project"
    line((one["id"], "dim"), f"  {one['name']}  ({kind}; {projects})", ("  revoked" * bool(one["revoked_at"]), "red"))
