"""NVIDIA GPUs as devices, through the CUDA driver API."""

import ctypes
import threading
import weakref
from functools import cache
from typing import Any

import numpy as np
from numpy.typing import DTypeLike

from dataset_spec.errors import FogtownError
from pycontrol.jit.devices import Buffer, Stream, view_as_bytes
from pycontrol.jit.grid import GridKernel
from pycontrol.jit.ptx import BLOCK_SIZE, ENTRY_NAME, MIN_COMPUTE_CAPABILITY

_REMEDY = "or use --device cpu"
_MAX_GRID_ROWS = 65535
_MIN_STAGING_BYTES = 24 << 20
_NON_BLOCKING_STREAM, _BLOCKING_SYNC_EVENT, _UNTIMED_EVENT = 1, 1, 2


@cache
def load_driver() -> Any:
    try:
        from cuda.bindings import driver
    except ImportError:
        raise FogtownError(f'CUDA support is not installed; run `pip install "fogtown[cuda]"`, {_REMEDY}') from None
    try:
        (status,) = driver.cuInit(0)
    except (RuntimeError, OSError):
        raise FogtownError(f"no NVIDIA driver was found; install version 580 or later, {_REMEDY}") from None
    if status:
        raise FogtownError(f"the NVIDIA driver found no usable GPU ({status.name}); check `nvidia-smi`, {_REMEDY}")
    return driver


def _call(name: str, *arguments: Any) -> Any:
    status, *results = getattr(load_driver(), name)(*arguments)
    if status and status.name == "CUDA_ERROR_OUT_OF_MEMORY":
        raise FogtownError(
            f"the GPU has too little free memory ({name}); stop other programs that use it, lower --workers or the "
            f"image size, {_REMEDY}"
        )
    if status:
        raise FogtownError(f"{name} failed with {status.name}; check `nvidia-smi`, {_REMEDY}")
    return results[0] if results else None


@cache
def list_gpus() -> tuple["CudaDevice", ...]:
    """The visible GPUs of the same model as the first usable one, so that all of them give the same bytes."""
    gpus = [CudaDevice(ordinal) for ordinal in range(_call("cuDeviceGetCount"))]
    usable = [gpu for gpu in gpus if gpu.compute_capability >= MIN_COMPUTE_CAPABILITY]
    if not usable:
        raise FogtownError(
            "no GPU has compute capability {}.{} or later; ".format(*MIN_COMPUTE_CAPABILITY) + _REMEDY[3:]
        )
    return tuple(gpu for gpu in usable if gpu.name == usable[0].name)


class _Allocation:
    def __init__(self, device: "CudaDevice", allocate: str, free: str, size: int) -> None:
        device.activate()
        self.address = int(_call(allocate, max(size, 1)))
        weakref.finalize(self, device.release, free, self.address).atexit = False


class CudaDevice:
    is_gpu = True

    def __init__(self, ordinal: int) -> None:
        self._driver, self._handle = load_driver(), _call("cuDeviceGet", ordinal)
        self.name: str = _call("cuDeviceGetName", 256, self._handle).partition(b"\0")[0].decode().strip()
        self.compute_capability = tuple(
            self._get_attribute(f"CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_{part}") for part in ("MAJOR", "MINOR")
        )
        self._context: Any = None
        self._functions: dict[GridKernel, Any] = {}

    def activate(self) -> None:
        """Make this GPU the calling thread's."""
        if self._context is None:
            self._context = _call("cuDevicePrimaryCtxRetain", self._handle)
        if getattr(_thread_state, "device", None) is not self:
            _call("cuCtxSetCurrent", self._context)
            _thread_state.device = self

    def release(self, function: str, resource: Any) -> None:
        """The garbage collector may call this on any thread, so it restores the thread's GPU, and never raises."""
        driver = self._driver
        driver.cuCtxPushCurrent(self._context)
        driver.cuCtxSynchronize()
        getattr(driver, function)(resource)
        driver.cuCtxPopCurrent()

    def get_free_memory(self) -> int:
        self.activate()
        return int(_call("cuMemGetInfo"))

    def get_function(self, kernel: GridKernel) -> Any:
        if kernel not in self._functions:
            module = _call("cuModuleLoadData", kernel.ptx + b"\0")
            self._functions[kernel] = _call("cuModuleGetFunction", module, ENTRY_NAME.encode())
        return self._functions[kernel]

    def allocate(self, size: int) -> Buffer:
        memory = _Allocation(self, "cuMemAlloc", "cuMemFree", size)
        _call("cuMemsetD8", memory.address, 0, size)
        _call("cuStreamSynchronize", 0)
        return Buffer(memory.address, size, memory)

    def upload(self, array: np.ndarray) -> Buffer:
        data, memory = view_as_bytes(array), _Allocation(self, "cuMemAlloc", "cuMemFree", array.nbytes)
        _call("cuMemcpyHtoD", memory.address, data.ctypes.data, len(data))
        _call("cuStreamSynchronize", 0)
        return Buffer(memory.address, len(data), memory)

    def create_stream(self) -> Stream:
        return CudaStream(self)

    def close(self) -> None:
        """A GPU's context and kernels serve the whole process."""

    def _get_attribute(self, name: str) -> int:
        return int(_call("cuDeviceGetAttribute", getattr(load_driver().CUdevice_attribute, name), self._handle))


_thread_state = threading.local()


class CudaStream:
    def __init__(self, device: CudaDevice) -> None:
        device.activate()
        self._device = device
        self._handle = _call("cuStreamCreate", _NON_BLOCKING_STREAM)
        # Waiting for this event sleeps, where waiting for the stream would spin on a core that could be encoding.
        self._event = _call("cuEventCreate", _BLOCKING_SYNC_EVENT | _UNTIMED_EVENT)
        weakref.finalize(self, device.release, "cuStreamDestroy", self._handle).atexit = False
        weakref.finalize(self, device.release, "cuEventDestroy", self._event).atexit = False
        self._scalars = (ctypes.c_int64 * 3)()
        self._arguments = (ctypes.c_void_p * 4)(0, *(ctypes.addressof(self._scalars) + 8 * each for each in range(3)))
        self._staging, self._staging_used = np.empty(0, np.uint8), 0

    def launch(
        self, kernel: GridKernel, parameters: np.ndarray, groups: range, group_size: int, counts: int = 0
    ) -> None:
        self._device.activate()
        function, arguments = self._device.get_function(kernel), ctypes.addressof(self._arguments)
        self._arguments[0] = parameters.ctypes.data
        for first in groups[::_MAX_GRID_ROWS] if group_size else ():
            self._scalars[:] = [first, group_size, counts]
            grid = -(-group_size // BLOCK_SIZE), min(groups.stop - first, _MAX_GRID_ROWS), 1
            _call("cuLaunchKernel", function, *grid, BLOCK_SIZE, 1, 1, 0, self._handle, arguments, 0)

    def clear(self, buffer: Buffer) -> None:
        self._device.activate()
        _call("cuMemsetD8Async", buffer.address, 0, buffer.size, self._handle)

    def write(self, buffer: Buffer, array: np.ndarray) -> None:
        staging = self._reserve_staging(array.nbytes)
        staging[:] = view_as_bytes(array)
        _call("cuMemcpyHtoDAsync", buffer.address, staging.ctypes.data, len(staging), self._handle)

    def read(self, buffer: Buffer, shape: tuple[int, ...], dtype: DTypeLike) -> np.ndarray:
        result = np.empty(shape, dtype)
        staging = self._reserve_staging(result.nbytes)
        _call("cuMemcpyDtoHAsync", staging.ctypes.data, buffer.address, len(staging), self._handle)
        self.synchronize()
        view_as_bytes(result)[:] = staging
        return result

    def synchronize(self) -> None:
        self._device.activate()
        _call("cuEventRecord", self._event, self._handle)
        _call("cuEventSynchronize", self._event)
        self._staging_used = 0
        # Another library on this thread may select another GPU before the next frame.
        _thread_state.device = None

    def _reserve_staging(self, size: int) -> np.ndarray:
        """Page-locked memory that no pending copy uses. Only such memory is copied asynchronously."""
        if self._staging_used + size > len(self._staging):
            self.synchronize()
        self._device.activate()
        if size > len(self._staging):
            capacity = max(size, _MIN_STAGING_BYTES)
            self._pinned = _Allocation(self._device, "cuMemAllocHost", "cuMemFreeHost", capacity)
            self._staging = np.frombuffer((ctypes.c_uint8 * capacity).from_address(self._pinned.address), np.uint8)
        start, self._staging_used = self._staging_used, self._staging_used + size
        return self._staging[start : start + size]
