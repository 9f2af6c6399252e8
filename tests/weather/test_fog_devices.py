"""Uniform fog and quantisation give the same bytes on every device."""

import pickle
import re
from dataclasses import replace

import numpy as np
import pytest

from pycontrol.jit.cuda import list_gpus
from pycontrol.jit.devices import CpuDevice
from pycontrol.scene.capture import Capture, EdgeLayer
from pycontrol.weather.fog import apply_uniform_fog
from pycontrol.weather.fog_kernels import create_fog_kernels
from pycontrol.weather.quantization import QUANTIZE_PIXELS
from pycontrol.weather.stored_view import StoredView


@pytest.mark.parametrize("name", ["cpu", pytest.param("cuda", marks=pytest.mark.gpu)])
def test_copying_to_a_device_gives_the_bytes_of_the_host(name):
    rng, shape, pixels = np.random.default_rng(0), (310, 517), np.arange(0, 310 * 517, 7, dtype=np.int32)
    radiance, depth = rng.exponential(0.4, (*shape, 3)).astype("f"), rng.exponential(60, shape).astype("f")
    depth[:9] = np.inf
    coverage, near_depth = rng.random((2, len(pixels)), np.float32)
    near_radiance = radiance.reshape(-1, 3)[pixels] * coverage[:, None]
    edges = EdgeLayer(pixels, coverage, 30 * near_depth, depth.take(pixels), near_radiance)
    capture = Capture(radiance, depth, np.zeros(shape, np.int32), np.zeros(shape, np.int32), edges)
    intrinsics, airlight = np.array([[300, 0, 250], [0, 300, 150], [0, 0, 1.0]]), np.array([0.7, 0.8, 0.9])
    device = CpuDevice() if name == "cpu" else list_gpus()[0]
    expected, actual = (StoredView.from_capture(replace(capture, gpu=gpu), intrinsics) for gpu in (None, device))
    assert np.array_equal(actual.rgb, expected.rgb)
    assert np.array_equal(actual.highlights.pixels, expected.highlights.pixels)
    assert np.array_equal(apply_uniform_fog(actual, 80, airlight), apply_uniform_fog(expected, 80, airlight))
    assert pickle.loads(pickle.dumps(actual)).gpu is None


def test_the_ptx_rounds_every_operation():
    _, *fog_kernels = create_fog_kernels(np.dtype(np.uint8))
    for kernel in *fog_kernels, QUANTIZE_PIXELS:
        # The driver may fuse or approximate any arithmetic that has no rounding mode.
        operations = set(re.findall(r"\b(?:add|sub|mul|fma|div|rcp|sqrt)\.[\w.]*f32", kernel.ptx.decode()))
        assert {"mul.rn.f32", "add.rn.f32"} <= operations
        assert all(".rn." in operation and "fma" not in operation for operation in operations), operations
