"""Progress callbacks and the summary of a run."""

from dataclasses import dataclass


class Progress:
    """Reports nothing. A subclass is called only from the thread that started the run."""

    def set_total(self, count: int, unit: str = "frames") -> None:
        """Set the total to `count` of `unit`."""

    def set_status(self, activity: str) -> None:
        """Report the current `activity`."""

    def add_completed(self, frames: int) -> None:
        """Add `frames` to the finished count, whether this run or another finished them."""


@dataclass
class Summary:
    rendered: int = 0
    weather_only: int = 0  # frames that needed only weather
    written_bytes: int = 0
    # The frame count of the dataset's recipe, of which this run may have requested only a part.
    total_frames: int = 0
    covers_dataset: bool = True
    has_preview: bool = False

    def add_counts(self, other: "Summary") -> None:
        self.rendered += other.rendered
        self.weather_only += other.weather_only
        self.written_bytes += other.written_bytes
