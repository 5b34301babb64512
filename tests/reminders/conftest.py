from tests.support.memories import plant


def cue(memory, text, on, words, *, stop=False, **columns):
    """Plants a memory with one trigger, and returns its id."""
    return plant(memory, text, triggers=[{"on": on, "text": words, "stop": stop}], **{"tier": "warm"} | columns)


def before(memory, line, session_id="s1", **place):
    return memory.remind("command", line, session_id=session_id, **place)
