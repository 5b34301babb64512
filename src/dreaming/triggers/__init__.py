"""When a memory matters, and whether that moment has come.

A hook runs this on every tool call, so the package imports only what `json` has loaded already.
"""

from dreaming.triggers.matching import fires
from dreaming.triggers.types import WATCHES, Event, Place, Trigger

__all__ = ["WATCHES", "Event", "Place", "Trigger", "fires"]
