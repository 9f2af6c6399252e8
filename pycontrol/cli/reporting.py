"""Progress output and the final summary of long-running commands."""

import os
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from tqdm import tqdm
from tqdm.contrib.logging import logging_redirect_tqdm

from dataset_spec.layout import PREVIEW
from pycontrol.pipeline.plan import format_size
from pycontrol.util.progress import Progress, Summary

_SIGINT_EXIT_CODE = 130
_LOG_INTERVAL_S = 10


class ProgressBar(Progress):
    """A progress bar on a terminal; otherwise one log line every `_LOG_INTERVAL_S`."""

    def __init__(self) -> None:
        self._bar: tqdm | None = None
        self._activity, self._unit, self._done_count, self._total_count = "", "", 0, 0
        self._start_s = self._last_log_s = self._first_done_s = 0.0

    def set_total(self, count: int, unit: str = "frames") -> None:
        self.close()
        self._done_count, self._total_count, self._unit = 0, count, unit
        self._start_s = self._last_log_s = time.monotonic()
        if count and sys.stderr.isatty():
            self._bar = tqdm(total=count, bar_format="{percentage:3.0f}%|{bar}| {desc}", dynamic_ncols=True, miniters=1)
            self._refresh_bar()

    def set_status(self, activity: str) -> None:
        if activity != self._activity:
            self._activity = activity
            if self._bar is None:
                print(activity, file=sys.stderr)
            else:
                self._refresh_bar()

    def add_completed(self, frames: int) -> None:
        now = time.monotonic()
        if not self._done_count:
            self._first_done_s = now
        self._done_count += frames
        if self._bar is not None:
            self._bar.set_description_str(self._format_status(), refresh=False)
            self._bar.update(frames)
        elif frames and (self._done_count == self._total_count or now - self._last_log_s >= _LOG_INTERVAL_S):
            self._last_log_s = now
            print(self._format_status(), file=sys.stderr)

    def _refresh_bar(self) -> None:
        assert self._bar is not None
        self._bar.set_description_str(self._format_status())

    def _format_status(self) -> str:
        now, remaining_count = time.monotonic(), self._total_count - self._done_count
        parts = [
            f"{self._done_count:,}/{self._total_count:,} {self._unit} in {tqdm.format_interval(now - self._start_s)}"
        ]
        if remaining_count and self._done_count > 1:
            # The first frame's time includes compilation and loading, so the estimate excludes it.
            parts.append(
                f"ETA {tqdm.format_interval(remaining_count * (now - self._first_done_s) / (self._done_count - 1))}"
            )
        return ", ".join([*parts, self._activity] if remaining_count and self._activity else parts)

    def print_line(self, line: str) -> None:
        """Print `line` to standard output without overwriting the bar."""
        if sys.stdout.isatty():
            tqdm.write(line)
        else:
            print(line)

    def close(self) -> None:
        if self._bar is not None:
            self._bar.close()
            self._bar = None


@contextmanager
def open_progress_bar() -> Iterator[ProgressBar]:
    bar = ProgressBar()
    try:
        with logging_redirect_tqdm():
            yield bar
    except KeyboardInterrupt:
        bar.close()
        print("Interrupted. Run the same command again to resume.", file=sys.stderr, flush=True)
        # A normal exit would join the worker threads, whose frames can take minutes and would be discarded.
        os._exit(_SIGINT_EXIT_CODE)
    finally:
        bar.close()


def print_summary(summary: Summary, root: Path, started: float) -> None:
    actions = [f"rendered {format_frame_count(summary.rendered)}"] if summary.rendered else []
    actions += [f"applied weather to {format_frame_count(summary.weather_only)}"] if summary.weather_only else []
    if actions:
        seconds, size = time.monotonic() - started, format_size(summary.written_bytes)
        print(f"{' and '.join(actions).capitalize()} in {seconds:.1f} s, and wrote {size}.")
    else:
        print("Nothing was left to do.")
    if summary.covers_dataset:
        print(f"{root} holds {format_frame_count(summary.total_frames)}.")
    else:
        print(
            f"That was a part of the {format_frame_count(summary.total_frames)} of {root}; "
            "`fogtown verify` checks them all."
        )
    if summary.has_preview:
        print(f"Preview: {root / PREVIEW}")


def format_frame_count(count: int) -> str:
    return f"{count:,} frame{'' if count == 1 else 's'}"
