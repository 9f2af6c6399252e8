"""The host's side of CUDA, on a mock driver that defers a stream's work and runs kernels on the CPU."""

import ctypes
from collections import defaultdict
from dataclasses import replace

import numpy as np
import pytest
from cuda.bindings import driver

from pycontrol.engines.builtin.backends.software import SoftwareBackend
from pycontrol.engines.builtin.engine import BuiltinEngine
from pycontrol.jit import cuda
from pycontrol.jit.devices import CpuDevice
from pycontrol.jit.ptx import BLOCK_SIZE
from pycontrol.weather.fog import apply_uniform_fog
from pycontrol.weather.stored_view import StoredView
from tests.oracles.synthetic_scenes import UNIFORM_DAYLIGHT, Street


class MockDriver:
    CUdevice_attribute = driver.CUdevice_attribute

    def __init__(self):
        self.memory, self.pending, self.kernels, self.event_streams = {}, defaultdict(list), {}, {}
        self.handles = iter(range(1, 10**6))

    def __getattr__(self, name):
        implementation = getattr(type(self), f"run_{name}", lambda self, *_: next(self.handles))
        assert hasattr(driver, name)
        return lambda *arguments: (driver.CUresult.CUDA_SUCCESS, implementation(self, *arguments))

    def run_cuDeviceGetName(self, length, device):
        return b"Mock GPU\0".ljust(length)

    def run_cuMemAlloc(self, size):
        block = np.full(size, 0xFF, np.uint8)
        self.memory[block.ctypes.data] = block
        return block.ctypes.data

    run_cuMemAllocHost = run_cuMemAlloc

    def run_cuMemFree(self, address):
        assert not any(self.pending.values())
        self.memory.pop(address, None)

    def run_cuMemsetD8(self, address, value, size):
        ctypes.memset(address, value, size)

    def run_cuMemcpyHtoD(self, target, source, size):
        ctypes.memmove(target, source, size)

    def run_cuMemsetD8Async(self, address, value, size, stream):
        self.pending[stream].append(lambda: ctypes.memset(address, value, size))

    def run_cuMemcpyHtoDAsync(self, target, source, size, stream):
        self.pending[stream].append(lambda: ctypes.memmove(target, source, size))

    run_cuMemcpyDtoHAsync = run_cuMemcpyHtoDAsync

    def run_cuLaunchKernel(self, kernel, columns, rows, layers, block_size, *others):
        *_, stream, arguments, _ = others
        parameters, *pointers = (ctypes.c_void_p * 4).from_address(arguments)
        first, size, counts = (ctypes.c_int64.from_address(pointer).value for pointer in pointers)
        assert block_size == BLOCK_SIZE and columns * block_size >= size > 0 and rows > 0
        copy = np.frombuffer(ctypes.string_at(parameters, kernel._parameters.dtype.itemsize), np.uint8).copy()
        self.pending[stream].append(lambda: kernel.cpu_function(copy.ctypes.data, first, first + rows, size, counts))

    def run_cuEventRecord(self, event, stream):
        self.event_streams[event] = stream

    def run_cuEventSynchronize(self, event):
        for operation in self.pending.pop(self.event_streams[event], ()):
            operation()

    def run_cuCtxSynchronize(self):
        for stream in list(self.pending):
            for operation in self.pending.pop(stream):
                operation()


@pytest.fixture
def mock_gpu(monkeypatch):
    mock = MockDriver()
    monkeypatch.setattr(cuda, "load_driver", lambda: mock)
    monkeypatch.setattr(cuda, "_MIN_STAGING_BYTES", 4096)
    monkeypatch.setattr(cuda.CudaDevice, "get_function", lambda self, kernel: kernel)
    return cuda.CudaDevice(0)


def test_asynchronous_streams_give_the_bytes_of_synchronous_ones(mock_gpu):
    street = Street()
    scene = replace(street.scene, daylight=replace(UNIFORM_DAYLIGHT, sun_irradiance=np.ones(3)))
    engines = [BuiltinEngine(scene, "standard", [SoftwareBackend(device)]) for device in (mock_gpu, CpuDevice())]
    for state in street.get_state_at(0.1), street.get_state_at(0.3):
        captures = [engine.capture_frame(state) for engine in engines]
        assert captures[0].gpu is mock_gpu
        assert np.array_equal(*(capture.radiance for capture in captures))
        assert np.array_equal(*(capture.triangle for capture in captures))
        views = [StoredView.from_capture(capture, state.camera.intrinsics) for capture in captures]
        assert np.array_equal(*(apply_uniform_fog(view, 30, np.full(3, 0.8)) for view in views))
