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


def refusal(_request: Request, error: Exception) -> JSONResponse:
    status = status_of(error)
    headers = {401: {"WWW-Authenticate": "Bearer"}, 503: {"Retry-After": "5"}}.get(status)
    return JSONResponse({"detail": detail_of(error)}, status, headers)


def invalid(_request: Request, error: Exception) -> JSONResponse:
    assert isinstance(error, RequestValidationError)
    return JSONResponse({"detail": faults(error)}, 422)
