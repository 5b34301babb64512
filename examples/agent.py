"""A home-made agent with a memory: python examples/agent.py

It needs no key, because `reply` stands in for a model, and it keeps its memory in a temporary folder.
To use your own store or a team server, leave out `home`.
"""

import tempfile

from dreaming import Dreaming, Worklog


def reply(messages: list[dict[str, str]]) -> str:
    """Call your model here. This one uses npm unless it has been told otherwise."""
    told = any("pnpm" in message["content"] for message in messages)
    return f"I ran `{'pnpm' if told else 'npm'} install`."


def run(memory: Dreaming, session_id: str, *requests: str) -> None:
    print(f"--- Session {session_id}")
    brief = memory.recall(session_id=session_id).text
    print(brief or "(Nothing is remembered yet.)")
    messages = [{"role": "system", "content": f"You are a coding agent.\n{brief}"}]
    done = []
    for request in requests:
        messages.append({"role": "user", "content": request})
        done.append(reply(messages))
        messages.append({"role": "assistant", "content": done[-1]})
        print(f"User:  {request}\nAgent: {done[-1]}")
        # After a crash, memory.resume(session_id) gives this back.
        memory.checkpoint(Worklog(goal=requests[0], done=done), session_id=session_id)
    for change in memory.dream(messages, session_id=session_id).changes:
        print(f"Dreamed: {change.text} ({change.op}, {change.state})")


def main() -> None:
    with tempfile.TemporaryDirectory() as home, Dreaming("shop", agent="example", home=home) as memory:
        run(memory, "monday", "Install the dependencies.", "No. Always use pnpm in this repo, never npm.")
        run(memory, "tuesday", "Install the dependencies.")


if __name__ == "__main__":
    main()
