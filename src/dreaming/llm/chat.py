"""The chat model, whoever serves it: its name, its price, and how much it holds."""

import time
from typing import Any

from dreaming.llm.answers import Reply
from dreaming.llm.claude_code import ClaudeCode
from dreaming.llm.provider import Provider
from dreaming.settings import Settings

GUESS_SECONDS = 3600.0
"""How long a smaller window is believed. The server may be given more meanwhile."""
_PRICES = {"gpt-6-luna": (0.10, 0.50)}
_CACHE_WRITE, _CACHE_READ, _FLEX = 1.25, 0.1, 0.5
_FEWEST_KEPT = 1023
"""Half of the smallest window."""


class Chat:
    def __init__(self, settings: Settings) -> None:
        self.model = settings.model
        self.price = settings.price or _PRICES.get(settings.model)
        self._has_own_price, self._full_window = settings.price is not None, settings.context_tokens
        self._server = ClaudeCode(settings) if settings.uses_claude_code else Provider(settings)
        self._guess = (self._full_window, 0.0)
        self._leanest = 1.0
        """The fewest tokens for each estimated one that this server has counted in a prompt that it read whole."""

    @property
    def window(self) -> int:
        """The setting, or for a while less, once the server has shown that it holds less."""
        tokens, until = self._guess
        return tokens if time.monotonic() < until else self._full_window

    @window.setter
    def window(self, tokens: int) -> None:
        self._guess = (tokens, time.monotonic() + GUESS_SECONDS)

    def complete(self, system: str, user: str, schema: dict[str, Any], answer_tokens: int) -> Reply:
        return self._server.complete(system, user, schema, answer_tokens)

    def cost(self, reply: Reply) -> float | None:
        """In dollars. Discounts differ between providers, so they count only where the price is built in."""
        if not self.price:
            return None
        prompt = (reply.prompt_tokens or 0) + reply.cache_writes * (_CACHE_WRITE - 1)
        prompt -= 0 if self._has_own_price else reply.cache_reads * (1 - _CACHE_READ)
        share = _FLEX if reply.tier == "flex" and not self._has_own_price else 1
        return (prompt * self.price[0] + (reply.completion_tokens or 0) * self.price[1]) * share / 1e6

    def may_have_cut(self, read: int, estimate: int) -> bool:
        """Ollama drops the start of a prompt that is too long, and answers 200. Only its count gives that away.

        It keeps half of its window and two tokens; older releases keep the whole window.
        """
        if not self._server.may_cut_prompts or read < _FEWEST_KEPT:
            return False
        is_a_window = read % 512 == 2 or 2 ** (read - 1).bit_length() - read <= 1
        return is_a_window or (read > 2 * _FEWEST_KEPT and read < 0.8 * self._leanest * estimate)

    def read_whole(self, read: int, estimate: int) -> None:
        """Note a count that looked like a cut and was none, so that the like is not checked every time."""
        self._leanest = min(self._leanest, read / estimate)

    def cut_at(self, read: int) -> None:
        held = 2 * (read - 2) if read % 512 == 2 else read + 1
        self.window = min(self.window, max(held, 2048))
