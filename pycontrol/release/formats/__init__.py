"""One module per release format."""

from importlib import import_module
from typing import TYPE_CHECKING

from dataset_spec.errors import FogtownError

if TYPE_CHECKING:
    from pycontrol.release.formats.base import Format

FORMATS = ("native", "cityscapes", "kitti", "coco", "yolo", "reside", "webdataset", "parquet")


def load_format_class(name: str) -> type[Format]:
    """Import only the requested format's module, since some have large dependencies."""
    from dataset_spec.model import suggest_choice

    if name not in FORMATS:
        raise FogtownError(f"--format: there is no format '{name}'; {suggest_choice(name, FORMATS)}")
    try:
        return getattr(import_module(f"{__name__}.{name}"), name.capitalize())
    except ModuleNotFoundError as error:
        raise FogtownError(f"--format {name} needs {error.name}; run `pip install {error.name}`") from None
