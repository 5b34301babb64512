"""The console's routers, as one."""

from fastapi import APIRouter

from dreaming.web.console import assets, inbox, jobs, memories, overview, runs, sessions, settings, signing

router = APIRouter(include_in_schema=False)
for section in (assets, signing, inbox, memories, sessions, runs, jobs, overview, settings):
    router.include_router(section.router)
