import asyncio

import pytest
from mcp import Client, StdioServerParameters
from mcp.types import Implementation

from dreaming.client.connect import connect
from dreaming.records import Trigger
from dreaming.settings import Settings
from tests.support.command import COMMAND


async def converse(command, project, person):
    entry = person.remember("Use pnpm, not npm.").memory_id
    arguments = [*COMMAND[1:], "mcp", "--project", project]
    server = StdioServerParameters(command=COMMAND[0], args=arguments, env=command.environment)
    async with Client(server, client_info=Implementation(name="codex-mcp-client", version="1")) as client:

        async def call(tool, fails=False, **arguments):
            result = await client.call_tool(tool, arguments)
            assert result.is_error == fails, result
            return result.content[0].text

        tools = {tool.name for tool in (await client.list_tools()).tools}
        assert tools == {"recall", "remind", "remember", "checkpoint", "resume", "feedback"}
        assert [one.name for one in (await client.list_tools()).tools if one.annotations.destructive_hint] == [
            "checkpoint"
        ]
        assert f"Use pnpm, not npm. [{entry}]" in await call("recall", query="can I use npm?")
        assert "Nothing new" in await call("remind", event="command", text="npm i")
        person.retrigger(entry, [Trigger(on="command", text="npm")])
        assert "Use pnpm" in await call("remind", event="command", text="npm i")
        assert "Nothing new" in await call("remind", event="command", text="npm i")
        assert "Nothing in memory" in await call("recall", query="lemon cake")
        assert "a date like" in await call("remember", True, text="Deploy on Fridays.", until="soon")
        assert "until a person approves" in await call("remember", text="Deploy on Fridays.", on_command="deploy")
        assert "Fridays" not in await call("recall", query="deploy on Fridays")
        assert "Already known" in await call("remember", text="Use pnpm, not npm.")
        assert "no unfinished work" in await call("resume")
        await call("checkpoint", goal="Port the export.", next=["Backfill March"])
        assert "Backfill March" in await call("resume")
        await call("feedback", memory_id=entry, verdict="helped")
        assert "no active memory" in await call("feedback", True, memory_id="m0", verdict="wrong")
        assert "verdict" in await call("feedback", True, memory_id=entry, verdict="great")
    return entry


@pytest.mark.parametrize("way", ["cli", "remote_cli"])
def test_the_real_client_drives_every_tool_with_an_agents_trust(request, way, project):
    command = request.getfixturevalue(way)
    settings = Settings.load(command.environment)
    person = connect(project, settings=settings)
    entry = person.memory(asyncio.run(converse(command, project, person)))
    assert (entry.helped, entry.support) == (1, 1)
    assert [one.text for one in person.proposals().items] == ["Deploy on Fridays."]
    approved = person.decide(person.proposals().items[0].id, "approve")
    assert [one.text for one in person.memory(approved.memory_id).triggers] == ["deploy"]
    assert person.resume() is None
    assert connect(project, agent="codex", settings=settings).resume().worklog.goal == "Port the export."


def test_a_bad_setting_stops_the_server_at_its_start(cli):
    cli.environment["DREAMING_URL"] = "nowhere"
    assert "DREAMING_URL" in cli("mcp", exit=2).stderr
