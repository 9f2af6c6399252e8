"""The dataset contract: recipes, classes, file encodings and the reader."""

from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from dataset_spec.reader import Dataset, open_dataset

__all__ = ["Dataset", "open_dataset"]


def __getattr__(name: str) -> Any:
    # Imported on first use, so that `fogtown --help` need not load NumPy, OpenCV and pydantic.
    if name in __all__:
        from dataset_spec import reader

        return getattr(reader, name)
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
