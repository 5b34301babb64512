"""Routes for whatever watches the service."""

from fastapi import APIRouter

router = APIRouter(tags=["health"])


@router.get("/healthz")
async def alive() -> dict[str, str]:
    """200 while the process answers. It needs no token, and asks nothing of the database."""
    return {"status": "ok"}
