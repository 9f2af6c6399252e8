"""The rule for what a person could label in an image. Releases and the benchmark ignore everything else."""

from dataclasses import dataclass

import numpy as np

from dataset_spec.frame import View
from dataset_spec.objects import ObjectRecord

# The contrast threshold that defines meteorological visibility.
MIN_CONTRAST = 0.05
MIN_HEIGHT_PX, MIN_WIDTH_PX, MIN_PIXEL_COUNT = 10, 3, 25


@dataclass(frozen=True)
class LabellingRule:
    """`min_pixels`, if given, replaces all three default size limits. A `condition` of None is the clear image."""

    min_contrast: float = MIN_CONTRAST
    min_pixels: int | None = None

    def accepts_size(self, width: int, height: int, pixel_count: int) -> bool:
        if self.min_pixels is not None:
            return pixel_count >= self.min_pixels
        return height >= MIN_HEIGHT_PX and width >= MIN_WIDTH_PX and pixel_count >= MIN_PIXEL_COUNT

    def accepts_object(self, record: ObjectRecord, condition: str | None = None) -> bool:
        if record.box_2d is None:
            return False
        left, top, right, bottom = record.box_2d
        return (
            self.accepts_size(right - left, bottom - top, record.visible_pixels)
            and record.get_contrast(condition) >= self.min_contrast
        )

    def find_obscured_pixels(self, view: View, condition: str | None) -> np.ndarray:
        """bool (H, W): the surfaces whose green transmission is below `min_contrast`. Sky is never obscured."""
        if condition is None:
            return np.zeros_like(view.sky)
        transmission = view.weather[condition].transmission
        green_transmission = transmission if transmission.ndim == 2 else transmission[..., 1]
        return (green_transmission < self.min_contrast) & ~view.sky

    def describe_objects(self) -> str:
        """Return a noun phrase for the objects that the rule rejects."""
        size = (
            f"under {MIN_HEIGHT_PX} px high, under {MIN_WIDTH_PX} px wide or with under {MIN_PIXEL_COUNT}"
            if self.min_pixels is None
            else f"with under {self.min_pixels}"
        )
        return f"objects {size} visible pixels, and {self.describe_obscured('those')}"

    def describe_obscured(self, noun: str) -> str:
        return f"{noun} that the weather leaves under {100 * self.min_contrast:g}% of their contrast"


DEFAULT_RULE = LabellingRule()
