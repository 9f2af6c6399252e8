"""The identity of the software that determines a sequence's frames. All frames of a sequence have the same one."""

from collections.abc import Mapping
from pathlib import Path

from dataset_spec.errors import FogtownError
from dataset_spec.manifest import IdentityRecord, read_identity
from pycontrol.engines import EngineFactory
from pycontrol.util.fingerprints import get_environment_identity, hash_code
from pycontrol.version import __version__

# Directories are included whole, so that a new module is covered by default.
FRAME_CODE = (
    "dataset_spec",
    "pycontrol/pipeline/frame_builder.py",
    *(f"pycontrol/{name}" for name in ("jit", "labels", "rendering", "scene", "sensors", "weather", "world")),
)
# These only read a dataset, or produce the recipe, which the manifest records.
EXCLUDED_CODE = (
    "dataset_spec/recipes",
    *(f"dataset_spec/{name}.py" for name in ("frame", "loading", "overrides", "plain_yaml", "reader")),
    "pycontrol/jit/cache.py",
    "pycontrol/world/town_map.py",
    "pycontrol/world/trajectory_preview.py",
)
_MAX_REPORTED_DIFFERENCES = 4
_DEVICE_KIND = "device kind"


def compute_identity(engine_factory: EngineFactory, renders_here: bool = True) -> IdentityRecord:
    """A cluster's client does not render, so it leaves the kind of device for the workers to check."""
    components = {"code": hash_code(*FRAME_CODE, excluded=EXCLUDED_CODE), **get_environment_identity()}
    if renders_here:
        components[_DEVICE_KIND] = engine_factory.device_kind
    return IdentityRecord(fogtown_version=__version__, components=components | dict(engine_factory.identity))


def require_same_identity(sequence_directory: Path, identity: IdentityRecord) -> None:
    """Reject adding frames with `identity` to a sequence whose frames have another one, or none."""
    stored_identity = read_identity(sequence_directory)
    if stored_identity is None:
        cause, remedy = "has no record of the software that rendered it", "the fogtown that started it"
    elif differences := _list_differences(stored_identity.components, identity.components):
        cause = f"was rendered by other software ({'; '.join(differences[:_MAX_REPORTED_DIFFERENCES])})"
        remedy = f"the environment that started it (fogtown {stored_identity.fogtown_version})"
    elif (kind := stored_identity.components.get(_DEVICE_KIND)) != (
        own_kind := identity.components.get(_DEVICE_KIND, kind)
    ):
        cause = f"was started on another kind of device ({kind}, not {own_kind})"
        remedy = "--device cpu" if kind == "cpu" else "--device cuda on that kind of GPU"
    else:
        return
    raise FogtownError(
        f"{sequence_directory} {cause}, so frames rendered now might not match. Use {remedy}, "
        f"or delete {sequence_directory} to render that sequence again, or add the frames as a new sequence"
    )


def _list_differences(stored: Mapping[str, str], current: Mapping[str, str]) -> list[str]:
    return [
        f"{name} was {stored.get(name, 'absent')} and is {current.get(name, 'absent')}"
        for name in {**stored, **current}
        if name != _DEVICE_KIND and stored.get(name) != current.get(name)
    ]
