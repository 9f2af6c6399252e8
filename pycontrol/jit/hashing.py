"""SplitMix64, for stateless random numbers in compiled code."""

from typing import Any

import numpy as np

from pycontrol.jit import f32, inline

_GOLDEN_GAMMA = 0x9E3779B97F4A7C15


@inline
def _mix_bits(bits: Any) -> Any:
    bits = (bits ^ (bits >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    bits = (bits ^ (bits >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    return bits ^ (bits >> np.uint64(31))


@inline
def hash_uint64(state: Any) -> Any:
    """The output of one SplitMix64 step from the uint64 `state`."""
    return _mix_bits(state + np.uint64(_GOLDEN_GAMMA))


@inline
def hash_to_unit_float(index: int) -> float:
    """A float in [0, 1) from the top 24 bits of output number `index` of SplitMix64 with seed 0."""
    return f32(np.int32(_mix_bits(np.uint64(index) * np.uint64(_GOLDEN_GAMMA)) >> np.uint64(40))) * f32(2.0**-24)
