"""The fogtown controller: world, engines, labels, weather and the pipeline that joins them."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from dataset_spec.errors import FogtownError
    from pycontrol.api.simulation import Simulation
    from pycontrol.augment import add_fog, fill_depth
    from pycontrol.rendering.shot import Shot

__all__ = ["FogtownError", "Shot", "Simulation", "add_fog", "fill_depth"]

# Imported on first use, so that the command line starts at once.
_MODULES_BY_NAME = {
    "FogtownError": "dataset_spec.errors",
    "Shot": "pycontrol.rendering.shot",
    "Simulation": "pycontrol.api.simulation",
    "add_fog": "pycontrol.augment",
    "fill_depth": "pycontrol.augment",
}


def __getattr__(name: str) -> Any:
    if name not in _MODULES_BY_NAME:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(_MODULES_BY_NAME[name]), name)
