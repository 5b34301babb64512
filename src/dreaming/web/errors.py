"""How errors become answers: always `{"detail": "one readable message"}`, and never an echo of the body."""

from fastapi import Request
from fastapi.exceptions import RequestValidationError
from fastapi.responses import JSONResponse

from dreaming import errors
from dreaming.redaction import clean

STATUS = {
    errors.Unauthorized: 401,
    errors.Forbidden: 403,
    errors.NotFound: 404,
    errors.Conflict: 409,
    errors.TooLarge: 413,
    errors.BadInput: 422,
    errors.Throttled: 429,
    errors.Unavailable: 503,
}


def status_of(error: Exception) -> int:
    return next((STATUS[kind] for kind in type(error).__mro__ if kind in STATUS), 502)


def detail_of(error: Exception) -> str:
    # The database's address is for the operator, who has `doctor`.
    return "The database is unavailable. Try again." if status_of(error) == 503 else clean(str(error))


def faults(error: RequestValidationError) -> str:
    found = [f"{'.'.join(map(str, one['loc'][1:] or one['loc']))}: {one['msg']}" for one in error.errors()]
    return clean("; ".join(found))


def headers_of(error: Exception) -> dict[str, str] | None:
    if isinstance(error, errors.Throttled):
        return {"Retry-After": str(error.retry_after)}
    return {401: {"WWW-Authenticate": "Bearer"}, 503: {"Retry-After": "5"}}.get(status_of(error))


def refusal(_request: Request, error: Exception) -> JSONResponse:
    return JSONResponse({"detail": detail_of(error)}, status_of(error), headers_of(error))


def invalid(_request: Request, error: Exception) -> JSONResponse:
    assert isinstance(error, RequestValidationError)
    return JSONResponse({"detail": faults(error)}, 422)
