"""What runs grid kernels and holds their memory: the interface, and the CPU."""

from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from typing import Any, Protocol

import numpy as np
from numpy.typing import DTypeLike

from pycontrol.jit.grid import GridKernel

_TASKS_PER_THREAD = 4


@dataclass(frozen=True, eq=False)
class Buffer:
    """Memory on a device, which is freed with the last reference to `owner`."""

    address: int
    size: int
    owner: Any


class Stream(Protocol):
    """Operations that take effect in order. One thread at a time may use a stream."""

    def launch(
        self, kernel: GridKernel, parameters: np.ndarray, groups: range, group_size: int, counts: int = 0
    ) -> None:
        """`counts` is the address of an int32 for each group, which replaces `group_size` and may not exceed it."""

    def clear(self, buffer: Buffer) -> None: ...

    def write(self, buffer: Buffer, array: np.ndarray) -> None: ...

    def read(self, buffer: Buffer, shape: tuple[int, ...], dtype: DTypeLike) -> np.ndarray:
        """A copy of the start of `buffer`, after all earlier operations."""

    def synchronize(self) -> None:
        """Wait for all earlier operations."""


class Device(Protocol):
    @property
    def is_gpu(self) -> bool: ...

    def allocate(self, size: int) -> Buffer:
        """`size` bytes of zeros."""

    def upload(self, array: np.ndarray) -> Buffer:
        """The buffer may share the memory of `array`."""

    def create_stream(self) -> Stream: ...

    def close(self) -> None: ...


class CpuDevice:
    """It is its own stream, since every operation is complete when it returns."""

    is_gpu = False

    def __init__(self, thread_count: int = 1) -> None:
        """`thread_count` threads share each launch."""
        self._thread_count = thread_count
        self._pool = ThreadPoolExecutor(thread_count) if thread_count > 1 else None

    def allocate(self, size: int) -> Buffer:
        return self.upload(np.zeros(size, np.uint8))

    def upload(self, array: np.ndarray) -> Buffer:
        data = view_as_bytes(array)
        return Buffer(data.ctypes.data, len(data), data)

    def create_stream(self) -> Stream:
        return self

    def close(self) -> None:
        if self._pool:
            self._pool.shutdown(cancel_futures=True)

    def launch(
        self, kernel: GridKernel, parameters: np.ndarray, groups: range, group_size: int, counts: int = 0
    ) -> None:
        function, address = kernel.cpu_function, parameters.ctypes.data
        if self._pool is None:
            function(address, groups.start, groups.stop, group_size, counts)
            return
        step = max(len(groups) // (_TASKS_PER_THREAD * self._thread_count), 1)

        def run_task(first: int) -> None:
            function(address, first, min(first + step, groups.stop), group_size, counts)

        list(self._pool.map(run_task, groups[::step]))

    def clear(self, buffer: Buffer) -> None:
        buffer.owner.fill(0)

    def write(self, buffer: Buffer, array: np.ndarray) -> None:
        buffer.owner[: array.nbytes] = view_as_bytes(array)

    def read(self, buffer: Buffer, shape: tuple[int, ...], dtype: DTypeLike) -> np.ndarray:
        result = np.empty(shape, dtype)
        view_as_bytes(result)[:] = buffer.owner[: result.nbytes]
        return result

    def synchronize(self) -> None:
        pass


class BufferPool:
    """Named buffers that persist from frame to frame, since fresh memory costs as much as a pass."""

    def __init__(self, device: Device) -> None:
        self._device = device
        self._buffers: dict[str, Buffer] = {}
        self.stream = device.create_stream()

    def __getitem__(self, name: str) -> Buffer:
        return self._buffers[name]

    def reserve(self, name: str, size: int) -> Buffer:
        """At least `size` bytes with undefined contents. A buffer that has to grow at least doubles."""
        previous = self._buffers.get(name)
        if previous is None or previous.size < size:
            self._buffers[name] = self._device.allocate(max(size, 2 * previous.size if previous else 16))
        return self._buffers[name]

    def write(self, name: str, array: np.ndarray) -> int:
        """Copy `array` to the buffer `name`, and return its address."""
        buffer = self.reserve(name, array.nbytes)
        self.stream.write(buffer, array)
        return buffer.address


def view_as_bytes(array: np.ndarray) -> np.ndarray:
    return np.ascontiguousarray(array).reshape(-1).view(np.uint8)
