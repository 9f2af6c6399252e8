"""Structs and grid kernels on each device, and the choice of device."""

import math
import sys
from pathlib import Path
from types import SimpleNamespace
from typing import Annotated

import numpy as np
import pytest

from dataset_spec.errors import FogtownError
from pycontrol.engines import create_engine_factory
from pycontrol.jit import cuda, inline, selection
from pycontrol.jit.devices import BufferPool, CpuDevice
from pycontrol.jit.grid import GridKernel
from pycontrol.jit.structs import LastLane, Pointer, Struct, UInt8, add_atomically
from pycontrol.jit.vec import Vec

SOURCES = [Path(__file__).parent]


class Entry(Struct):
    flag: UInt8
    color: Vec
    depth: LastLane
    position: Annotated[Pointer[int], 2]


class Parameters(Struct):
    template: Entry
    entries: Pointer[Entry]
    count: Pointer[int]


@inline
def append_entry(parameters, group, offset):
    index = add_atomically(parameters.count, 0, 1)
    parameters.entries[index] = parameters.template
    entry = parameters.entries[index]
    entry.color *= offset
    entry.position[0], entry.position[1] = group, offset


APPEND_ENTRIES = GridKernel("append_entries", Parameters, SOURCES, append_entry)


def test_a_struct_has_the_layout_of_c():
    assert [Entry.dtype.fields[name][1] for name in Entry.dtype.names] == [0, 16, 28, 32]
    assert Entry.dtype.itemsize == 48


@pytest.mark.parametrize("name", ["cpu", pytest.param("cuda", marks=pytest.mark.gpu)])
def test_a_launch_visits_each_counted_element_once(name):
    buffers = BufferPool(CpuDevice(3) if name == "cpu" else cuda.list_gpus()[0])
    parameters, counts = np.zeros(1, Parameters.dtype), np.array([9, 200, 0, 131], np.int32)
    parameters["template"]["color"], parameters["template"]["flag"] = (1, 2, 3, 4), 7
    parameters["entries"] = buffers.reserve("entries", 800 * Entry.dtype.itemsize).address
    parameters["count"] = buffers.write("count", np.zeros(1, np.int32))
    buffers.stream.launch(APPEND_ENTRIES, parameters, range(1, 4), 200, buffers.write("counts", counts))
    assert buffers.stream.read(buffers["count"], (), np.int32) == 331
    entries = buffers.stream.read(buffers["entries"], (331,), Entry.dtype)
    expected = [[group, offset] for group in (1, 3) for offset in range(counts[group])]
    assert sorted(entries["position"].tolist()) == expected
    assert (entries["depth"] == 4 * entries["position"][:, 1]).all()
    assert (entries["flag"] == 7).all()


def test_a_call_to_the_c_library_is_refused_for_cuda():
    @inline
    def call_gamma(parameters, group, offset):
        parameters.entries[0].depth = math.gamma(parameters.template.depth)

    with pytest.raises(TypeError, match=r"call_gamma calls \w*gamma"):
        GridKernel("call_gamma", Parameters, SOURCES, call_gamma).ptx.decode()


@pytest.fixture
def select_gpus():
    return selection.select_gpus.__wrapped__


@pytest.mark.parametrize(
    ("initialize", "message"),
    [(None, r'pip install "fogtown\[cuda\]"'), (RuntimeError, "no NVIDIA driver"), ("NO_DEVICE", "no usable GPU")],
)
def test_cuda_names_what_is_missing_and_auto_falls_back(select_gpus, monkeypatch, initialize, message):
    def initialize_driver(flags):
        if initialize is RuntimeError:
            raise RuntimeError("Failed to dlopen libcuda.so.1")
        return [SimpleNamespace(name=initialize)]

    bindings = initialize and SimpleNamespace(driver=SimpleNamespace(cuInit=initialize_driver))
    monkeypatch.setitem(sys.modules, "cuda.bindings", bindings)
    monkeypatch.setattr(cuda, "load_driver", cuda.load_driver.__wrapped__)
    monkeypatch.setattr(selection, "list_gpus", cuda.list_gpus.__wrapped__)
    assert select_gpus("auto") == ()
    with pytest.raises(FogtownError, match=message):
        select_gpus("cuda")


def test_gpus_with_too_little_memory_are_skipped(select_gpus, monkeypatch, caplog):
    full, free = (
        SimpleNamespace(name="NVIDIA T4", get_free_memory=lambda size=size: size) for size in (1 << 29, 1 << 33)
    )
    monkeypatch.setattr(selection, "list_gpus", lambda: (full, free))
    assert select_gpus("auto") == (free,)
    assert select_gpus("cpu") == ()
    monkeypatch.setattr(selection, "list_gpus", lambda: (full,))
    assert select_gpus("auto") == ()
    assert "rendering on the CPU" in caplog.text
    with pytest.raises(FogtownError, match=r"has 0\.5 GiB of free memory"):
        select_gpus("cuda")


@pytest.mark.gpu
def test_an_allocation_beyond_the_gpus_memory_is_a_clear_error():
    with pytest.raises(FogtownError, match="too little free memory"):
        cuda.list_gpus()[0].allocate(1 << 42)


def test_an_unknown_or_inapplicable_device_is_named():
    with pytest.raises(FogtownError, match="'gpu' is not one of auto, cpu, cuda"):
        create_engine_factory(device="gpu")
    with pytest.raises(FogtownError, match="--device cuda is for the built-in engine"):
        create_engine_factory("unity", connect="localhost:1", device="cuda")
