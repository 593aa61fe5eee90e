"""A streaming agent that prices and dispatches deliveries, and learns while it runs."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from streams.errors import InputError

if TYPE_CHECKING:
    from simulator.profile import Profile
    from simulator.ranking import Comparison
    from simulator.summary import Summary
    from zonetide.api import backtest, compare, profile, train
    from zonetide.jobs import Trained

__all__ = [
    "Comparison",
    "InputError",
    "Profile",
    "Summary",
    "Trained",
    "backtest",
    "compare",
    "profile",
    "train",
]


def __getattr__(name: str) -> Any:
    """The interface is imported on first use, so that the command line starts at once."""
    if name not in __all__:
        raise AttributeError(f"module 'zonetide' has no attribute {name!r}")
    return getattr(import_module("zonetide.api"), name)
