"""Running image kernels on the device that rendered a view, with inputs and outputs in host memory.

These kernels use exact arithmetic. Every device gives the same bytes, so weather can be added later on any machine.
"""

import threading
from pathlib import Path

import numpy as np
from numpy.typing import DTypeLike

from pycontrol.jit.devices import BufferPool, CpuDevice, Device

SOURCE_DIRECTORIES = [Path(__file__).parent]


class _ThreadPools(threading.local):
    def __init__(self) -> None:
        self.by_device: dict[Device, BufferPool] = {}


_pools = _ThreadPools()


class Transfers:
    """The arrays of one job. With no `gpu`, kernels use them in place."""

    def __init__(self, gpu: Device | None) -> None:
        if gpu and gpu not in _pools.by_device:
            _pools.by_device[gpu] = BufferPool(gpu)
        self._pool = _pools.by_device[gpu] if gpu else None
        self._arrays: dict[str, np.ndarray] = {}
        self.stream = self._pool.stream if self._pool else CpuDevice()

    def send_inputs(self, parameters: np.ndarray, **arrays: np.ndarray) -> None:
        """Point each named field of `parameters` at the array's data on the device."""
        for name, array in arrays.items():
            self._arrays[name] = array = np.ascontiguousarray(array)
            parameters[name] = self._pool.write(name, array) if self._pool else array.ctypes.data

    def reserve_output(self, parameters: np.ndarray, name: str, shape: tuple[int, ...], dtype: DTypeLike) -> None:
        self._arrays[name] = array = np.empty(shape, dtype)
        parameters[name] = self._pool.reserve(name, array.nbytes).address if self._pool else array.ctypes.data

    def receive_output(self, name: str) -> np.ndarray:
        array = self._arrays[name]
        return self.stream.read(self._pool[name], array.shape, array.dtype) if self._pool else array
