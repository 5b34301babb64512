"""Long-term memory for AI agents that a team can trust."""

# Names load on first use, because every command and hook imports this package. Even `typing` is left out.
TYPE_CHECKING = False
if TYPE_CHECKING:
    from dreaming.api import Dreaming
    from dreaming.errors import DreamingError
    from dreaming.pipelines.dream import Dream
    from dreaming.records import Change, Checkpoint, Memory, Recall, Resumption
    from dreaming.worklog import Worklog

__all__ = ["Change", "Checkpoint", "Dream", "Dreaming", "DreamingError", "Memory", "Recall", "Resumption", "Worklog"]
_MODULES = {"Dream": "pipelines.dream", "Dreaming": "api", "DreamingError": "errors", "Worklog": "worklog"}

if not TYPE_CHECKING:  # A type checker would take this as leave to import any name.

    def __getattr__(name):
        from importlib import import_module

        if name not in __all__:
            raise AttributeError(f"module 'dreaming' has no attribute {name!r}")
        return getattr(import_module(f"dreaming.{_MODULES.get(name, 'records')}"), name)

    def __dir__():
        return __all__
