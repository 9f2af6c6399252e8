"""The seed and region from which one city's textures are generated, and the cache that holds them."""

import random
import zlib
from collections.abc import Callable
from dataclasses import dataclass
from functools import wraps
from typing import Any
from weakref import WeakKeyDictionary

import numpy as np

from dataset_spec.scenery import RegionName
from pycontrol.scene.model import Material


@dataclass(frozen=True, eq=False)
class TextureSet:
    """Each texture has its own RNG stream, so it does not depend on which other textures the city uses."""

    seed: int
    region: RegionName

    def create_rng(self, name: str) -> np.random.Generator:
        return np.random.default_rng([self.seed, zlib.crc32(f"{self.region} {name}".encode())])

    def create_scalar_rng(self, name: str) -> random.Random:
        return random.Random(int(self.create_rng(name).integers(1 << 62)))


DEFAULT_TEXTURES = TextureSet(0, "japan")  # for meshes that all cities share


def cache_per_texture_set[**Parameters, Result](function: Callable[Parameters, Result]) -> Callable[Parameters, Result]:
    """Memoize `function` until its `TextureSet` or `Material` argument is garbage-collected.

    Without such an argument, the result is kept as long as `DEFAULT_TEXTURES`.
    """
    results_by_owner: WeakKeyDictionary[Any, dict[Any, Result]] = WeakKeyDictionary()

    @wraps(function)
    def call_cached(*args: Parameters.args, **kwargs: Parameters.kwargs) -> Result:
        owner: object = DEFAULT_TEXTURES
        key = [*kwargs]
        for argument in (*args, *kwargs.values()):
            if isinstance(argument, (TextureSet, Material)):
                owner = argument
            else:
                key.append(argument)  # type: ignore[arg-type]
        if (results := results_by_owner.get(owner)) is None:
            results = results_by_owner[owner] = {}
        if (frozen_key := tuple(key)) not in results:
            results[frozen_key] = function(*args, **kwargs)
        return results[frozen_key]

    return call_cached
