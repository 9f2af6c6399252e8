"""Engines render a scene and one frame's state to a capture. An `EngineFactory` opens an engine for each scene."""

import sys
from collections.abc import Mapping, Sequence
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Protocol

from dataset_spec.errors import FogtownError
from pycontrol.scene.capture import Engine
from pycontrol.scene.model import Scene
from pycontrol.util.fingerprints import get_library_versions, hash_code

if TYPE_CHECKING:
    from dataset_spec.recipe import Recipe, SequenceSpec
    from pycontrol.engines.unity.player import Player
    from pycontrol.jit.cuda import CudaDevice

ENGINES = ("builtin", "unity", "mlagents")
DEVICES = ("auto", "cpu", "cuda")
# The CUDA backend has not been run on a GPU, and PyTorch installs its only dependency, so it must be requested.
DEFAULT_DEVICE = "cpu"
# Two scenes, since the next is built ahead, and the buffers of the frames in flight.
_GPU_BYTES_PER_PROCESS = 6 << 30


class EngineFactory(Protocol):
    """Opens engines of one kind, and describes that kind's capabilities."""

    name: str  # the value of --engine, for messages
    supports_cluster: bool  # a copy of the factory works in another process, such as a Dask worker
    supports_concurrent_scenes: bool  # several of its engines may be open at once
    supports_any_scene: bool  # if false, `open_engine` may reject a user's own scene

    @property
    def renderer_name(self) -> str:
        """The renderer that the manifest records. It is `builtin` behind `fogtown serve` too."""

    @property
    def identity(self) -> Mapping[str, str]:
        """The engine's code and libraries. A sequence takes frames only under one identity."""

    @property
    def device_kind(self) -> str:
        """What renders in this process. It completes the identity, and may differ between a cluster's machines."""

    @property
    def max_process_count(self) -> int:
        """How many processes of one machine may each open an engine, such as on one device."""

    def validate_recipe(self, recipe: "Recipe", sequences: Sequence["SequenceSpec"]) -> None:
        """Raise `FogtownError` if the engine cannot render these `sequences` of `recipe`."""

    def open_engine(self, scene: Scene, quality: str, threads: int) -> Engine:
        """`threads` is the thread count of each capture. The result does not depend on it."""

    def close(self) -> None:
        """Release what the engines share. The factory remains usable."""


class BuiltinEngineFactory:
    """Opens the ray tracer that runs in this process."""

    name = renderer_name = "builtin"
    supports_cluster = supports_concurrent_scenes = supports_any_scene = True

    def __init__(self, device: str = DEFAULT_DEVICE) -> None:
        """`device` is resolved in the process that renders, which on a cluster is each worker."""
        if device not in DEVICES:
            raise FogtownError(f"device: {device!r} is not one of {', '.join(DEVICES)}")
        self.device = device

    @property
    def identity(self) -> Mapping[str, str]:
        code_hash = hash_code("pycontrol/engines/builtin")
        return {"engine": self.renderer_name, "engine code": code_hash, **get_library_versions(["embreex"])}

    @property
    def device_kind(self) -> str:
        return gpus[0].name if (gpus := self._select_gpus()) else "cpu"

    @property
    def max_process_count(self) -> int:
        if gpus := self._select_gpus():
            return max(1, min(gpu.get_free_memory() for gpu in gpus) // _GPU_BYTES_PER_PROCESS)
        return sys.maxsize

    def _select_gpus(self) -> Sequence["CudaDevice"]:
        from pycontrol.jit.selection import select_gpus

        return select_gpus(self.device)

    def validate_recipe(self, recipe: "Recipe", sequences: Sequence["SequenceSpec"]) -> None:
        if names := [sequence.name for sequence in sequences if sequence.unity_scene]:
            raise FogtownError(f"sequence '{names[0]}': only Unity can render a Unity scene; add --engine unity")

    def open_engine(self, scene: Scene, quality: str, threads: int) -> Engine:
        from pycontrol.engines.builtin.engine import BuiltinEngine

        if gpus := self._select_gpus():
            from pycontrol.engines.builtin.backends.software import SoftwareBackend

            return BuiltinEngine(scene, quality, [SoftwareBackend(gpu) for gpu in gpus])
        from pycontrol.engines.builtin.backends.embree import EmbreeBackend

        return BuiltinEngine(scene, quality, [EmbreeBackend(threads)])

    def close(self) -> None:
        pass


class PlayerEngineFactory:
    """One player, launched or connected to on first use, renders every scene until `close`."""

    supports_cluster = supports_concurrent_scenes = supports_any_scene = False
    max_process_count = 1

    def __init__(self, name: str, player: Path | None = None, connect: str | None = None) -> None:
        if (player is None) == (connect is None):
            raise FogtownError(
                f"--engine {name} needs either --player PATH, to launch a player that `fogtown unity build` made, "
                "or --connect ADDRESS, to use a running one"
            )
        self.name, self._player_path, self._address = name, player, connect

    @cached_property
    def remote(self) -> "Player":
        from pycontrol.engines.unity.player import Player

        return Player(self.name, self._player_path, self._address)

    @property
    def renderer_name(self) -> str:
        return self.remote.capabilities.renderer

    @property
    def device_kind(self) -> str:
        """`fogtown serve` renders on the default device. A Unity player names its GPU in the identity."""
        if self.renderer_name == BuiltinEngineFactory.renderer_name:
            return BuiltinEngineFactory().device_kind
        return "player"

    @property
    def identity(self) -> Mapping[str, str]:
        if self.renderer_name == BuiltinEngineFactory.renderer_name:
            return BuiltinEngineFactory().identity
        code_hash = hash_code("pycontrol/engines/unity")
        return {"engine": self.renderer_name, "engine code": code_hash, "device": self.remote.capabilities.device}

    def validate_recipe(self, recipe: "Recipe", sequences: Sequence["SequenceSpec"]) -> None:
        from pycontrol.engines.unity.preflight import validate_capabilities, validate_conformance

        validate_capabilities(self.remote, recipe, sequences)
        validate_conformance(self.remote)

    def open_engine(self, scene: Scene, quality: str, threads: int) -> Engine:
        from pycontrol.engines.unity.engine import PlayerEngine

        return PlayerEngine(self.remote, scene, quality)

    def close(self) -> None:
        if remote := vars(self).pop("remote", None):
            remote.close()


def create_engine_factory(
    name: str = "builtin", player: Path | None = None, connect: str | None = None, device: str = DEFAULT_DEVICE
) -> EngineFactory:
    """Validate the options --engine, --player, --connect and --device. No player is contacted yet."""
    if name not in ENGINES:
        raise FogtownError(f"engine: there is no engine called {name!r}; use one of: {', '.join(ENGINES)}")
    if name != "builtin":
        if device not in ("auto", DEFAULT_DEVICE):
            raise FogtownError(
                f"--device {device} is for the built-in engine; with --engine {name}, the player chooses"
            )
        return PlayerEngineFactory(name, player, connect)
    if player is not None or connect is not None:
        raise FogtownError("--player and --connect are for a Unity player; add --engine unity")
    return BuiltinEngineFactory(device)


def open_engine(factory: str | EngineFactory, scene: Scene, quality: str = "standard", threads: int = 1) -> Engine:
    """Open one engine, from a factory or by the name of an engine that needs no other option."""
    factory = create_engine_factory(factory) if isinstance(factory, str) else factory
    return factory.open_engine(scene, quality, threads)
