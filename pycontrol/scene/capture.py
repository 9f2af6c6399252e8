"""The render engine interface and the capture that it returns."""

from dataclasses import dataclass
from typing import TYPE_CHECKING, Protocol

import numpy as np

from pycontrol.scene.model import FrameState

if TYPE_CHECKING:
    from pycontrol.jit.devices import Device


@dataclass(frozen=True, eq=False)
class EdgeLayer:
    """The antialiased pixels that cover both a near and a far surface, so that fog is applied to each separately."""

    pixels: np.ndarray  # int32 (K,): row * width + column, ascending
    near_coverage: np.ndarray  # float32 (K,): the fraction of the pixel that the near surface covers
    near_depth: np.ndarray  # float32 (K,)
    far_depth: np.ndarray  # float32 (K,); infinite for sky
    near_radiance: np.ndarray  # float32 (K, 3): the near surface's part of the pixel's radiance, coverage included


@dataclass(frozen=True, eq=False)
class Capture:
    """One view. Everything but the radiance and the edges comes from the single ray through each pixel's centre."""

    radiance: np.ndarray  # float32 (H, W, 3): exposed, linear, antialiased
    depth: np.ndarray  # float32 (H, W): z along the optical axis; infinite on sky
    slot: np.ndarray  # int32 (H, W): index into the scene's instances; -1 on sky
    triangle: np.ndarray  # int32 (H, W): index into that instance's mesh; -1 on sky
    edges: EdgeLayer
    gpu: "Device | None" = None  # that rendered it, for later stages to use too

    @property
    def sky(self) -> np.ndarray:
        return self.slot < 0


class Engine(Protocol):
    """Renders one scene. Captures are thread-safe."""

    def capture_frame(self, state: FrameState) -> Capture: ...

    def capture_depth(self, state: FrameState) -> np.ndarray:
        """Render only the depth plane, at a fraction of the cost of a full capture."""

    def close(self) -> None: ...
