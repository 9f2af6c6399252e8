"""The user's options for a release."""

import datetime
import re
from dataclasses import dataclass
from pathlib import Path

from dataset_spec.errors import FogtownError
from dataset_spec.labelling import MIN_CONTRAST, LabellingRule
from dataset_spec.model import decode_text, read_bytes_limited

_MAX_TEXT_BYTES = 2**20
_BYTES_PER_UNIT = {
    "": 1,
    "k": 10**3,
    "m": 10**6,
    "g": 10**9,
    "t": 10**12,
    "ki": 2**10,
    "mi": 2**20,
    "gi": 2**30,
    "ti": 2**40,
}
_MIN_ARCHIVE_BYTES = 10_000


@dataclass(frozen=True)
class ReleaseOptions:
    """The options that determine the data files. None for `conditions` or `outputs` selects all of them."""

    format: str = "native"
    conditions: tuple[str, ...] | None = None
    outputs: tuple[str, ...] | None = None
    splits: tuple[str, ...] = ()  # each SEQUENCE=SPLIT
    archive_bytes: int | None = None
    min_contrast: float | None = None
    min_pixels: int | None = None
    transmission: bool = False

    @property
    def labelling_rule(self) -> LabellingRule:
        return LabellingRule(MIN_CONTRAST if self.min_contrast is None else self.min_contrast, self.min_pixels)


@dataclass(frozen=True)
class Credits:
    """Publication metadata. No default comes from the host or the clock, so releases are reproducible."""

    name: str = "Foggy road scenes from fogtown"
    license: str | None = None
    citation: str | None = None
    creator: str | None = None
    url: str | None = None
    date: str | None = None

    def __post_init__(self) -> None:
        if not self.name.strip():
            raise FogtownError("--name is empty; give the dataset a title")
        if self.url is not None and not re.fullmatch(r"https?://[^\s<>]+", self.url):
            raise FogtownError(f"--url {self.url}: give a URL that starts with https://")
        try:
            if self.date is not None and datetime.date.fromisoformat(self.date).isoformat() != self.date:
                raise ValueError
        except ValueError:
            raise FogtownError(f"--date {self.date}: write it as YYYY-MM-DD") from None


def read_text_argument(value: str | None) -> str | None:
    """Return the content of the file `value`, or else `value`. A mistyped path raises instead of being published."""
    if value is None:
        return None
    looks_like_path = re.fullmatch(r"[^:\n]{1,1000}\.(bib|cff|md|txt)|[./~]\S{1,1000}|(LICEN[CS]E|COPYING)", value)
    if looks_like_path or (len(value.encode()) < 256 and Path(value).is_file()):
        value = decode_text(read_bytes_limited(Path(value), _MAX_TEXT_BYTES), value)
    return "\n".join(value.splitlines()).strip("\n") if value.strip() else None


def parse_size(text: str) -> int:
    match = re.fullmatch(r"(\d{1,15}(?:\.\d{1,9})?) ?([kmgt]i?|)b?", text.strip().lower())
    size = int(float(match[1]) * _BYTES_PER_UNIT[match[2]]) if match else 0
    if size < _MIN_ARCHIVE_BYTES:
        raise FogtownError(f"--max-size {text}: give a size of at least 10kB, as in 500MB or 2GiB")
    return size
