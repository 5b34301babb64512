"""Routes for whatever watches the service."""

from fastapi import APIRouter, HTTPException, Response
from fastapi.responses import PlainTextResponse
from prometheus_client import CONTENT_TYPE_PLAIN_0_0_4, generate_latest

from dreaming.ops.doctor import check_redis, write_problem
from dreaming.ops.metrics import metrics_text
from dreaming.ops.status import status
from dreaming.store import jobs as queue
from dreaming.web import traffic
from dreaming.web.access import Visitor

router = APIRouter(tags=["health"])


@router.get("/healthz")
async def alive() -> dict[str, str]:
    """200 while the process answers. It needs no token, and asks nothing of the database."""
    return {"status": "ok"}


@router.get("/readyz")
def ready(visit: Visitor) -> dict[str, str]:
    """200 while sessions can be accepted, and 503 when the database is down or full. No Redis only delays work."""
    settings = visit.runtime.settings
    redis = ("ok" if check_redis(settings).ok else "down") if settings.redis_url else "unused"
    with visit.runtime.store.read() as db:
        queue.failed(db, (), limit=1)  # Any small read shows that the database answers.
    if problem := write_problem(visit.runtime.store, only_on_a_sign=True):
        raise HTTPException(503, problem, {"Retry-After": "5"})
    return {"status": "degraded" if redis == "down" else "ok", "database": "ok", "redis": redis}


@router.get("/metrics", response_class=PlainTextResponse)
def metrics(visit: Visitor) -> Response:
    """Prometheus metrics of the token's projects. A token for every project gets request times too."""
    projects = status(visit.runtime, visit.caller.projects, polled=True)
    text = metrics_text(projects, visit.runtime.clock()).encode()
    if not visit.caller.projects:
        text += generate_latest(traffic.SECONDS)
    return Response(text, media_type=CONTENT_TYPE_PLAIN_0_0_4)
