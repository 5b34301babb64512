"""Every error that Dreaming raises on purpose. A message says what happened, where, and what to do next."""


class DreamingError(Exception):
    """The root of the family."""


class BadInput(DreamingError):
    """A file, argument or setting cannot be used."""


class NotATranscript(BadInput):
    """The content is in no transcript format that Dreaming reads."""


class TooLarge(BadInput):
    """The input is past a documented limit."""


class NotFound(BadInput):
    """No such record in this project."""


class Unauthorized(BadInput):
    """The token or signature is missing, wrong or revoked."""


class Forbidden(BadInput):
    """The token is good, but not for this action or this project."""


class Throttled(BadInput):
    """Too many attempts in too short a time, or too much work waiting. The same request is welcome later."""

    def __init__(self, message: str = "", *, retry_after: int = 60) -> None:
        super().__init__(message)
        self.retry_after = retry_after


class Conflict(DreamingError):
    """Going ahead would overwrite somebody else's later work."""


class LeaseLost(Conflict):
    """The job now belongs to another worker, or was purged."""


class Unavailable(DreamingError):
    """The database or the server cannot be reached."""


class ModelError(DreamingError):
    """The model gave no usable answer."""

    def __init__(self, message: str, *, retryable: bool = True, retry_after: float | None = None) -> None:
        super().__init__(message)
        self.retryable = retryable
        self.retry_after = retry_after


class BadAnswer(ModelError):
    """The model answered, but with a refusal, or with something empty, cut off or malformed."""


class BudgetSpent(ModelError):
    """The daily budget or the provider's quota has run out. Work waits; it has not failed."""


class Overflow(ModelError):
    """The prompt was more than the model holds. Only a smaller one can help."""

    def __init__(self, message: str) -> None:
        super().__init__(message, retryable=False)
