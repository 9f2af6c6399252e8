"""Single-image dehazing. Only NumPy and OpenCV load with it; each method's module loads when it is first used."""

from pycontrol.dehaze.api import dehaze, dehaze_bands
from pycontrol.dehaze.model import DehazeResult
from pycontrol.dehaze.registry import METHODS

__all__ = ["METHODS", "DehazeResult", "dehaze", "dehaze_bands"]
