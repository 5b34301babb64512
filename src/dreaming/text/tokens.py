"""Token counts, estimated without any one model's tokenizer."""


def estimate_tokens(text: str) -> int:
    """Four bytes of English to a token; other scripts take more bytes and more tokens alike."""
    return -(-(len(text) + 2 * (len(text.encode()) - len(text))) // 4)
