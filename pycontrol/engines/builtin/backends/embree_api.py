"""The part of Embree 4's C interface that builds acceleration structures."""

import ctypes
import ctypes.util
import importlib.util
from collections.abc import Callable
from ctypes import c_bool, c_char_p, c_int, c_size_t, c_ssize_t, c_uint, c_void_p
from typing import Any

import numpy as np

from dataset_spec.errors import FogtownError
from pycontrol.jit.callbacks import link_procedure

FLOAT4X4_COLUMN_MAJOR, VERTEX_BUFFER = 0x9244, 1
_TRIANGLES, _INSTANCE = 0, 121
_INDEX_BUFFER = 0
_UINT3, _FLOAT3 = 0x5003, 0x9003
_DYNAMIC, _ROBUST, _FILTER_IN_ARGUMENTS = 1, 4, 8
_LOW, _MEDIUM, _REFIT = 0, 1, 3
_HAS_NATIVE_16 = 34


def _load_library() -> ctypes.CDLL:
    # Symbols resolve through the extension module to the Embree that its wheel ships.
    wheel = importlib.util.find_spec("embreex") and importlib.util.find_spec("embreex.rtcore_scene")
    path = wheel.origin if wheel else ctypes.util.find_library("embree4")
    if path is None:
        raise FogtownError(
            "The built-in engine needs Embree 4, and this platform has no embreex wheel. Install the system library: "
            "`sudo apt install libembree4-4` on Debian 13 or Ubuntu 24.04, or `conda install -c conda-forge embree`."
        )
    return ctypes.CDLL(path)


_library = _load_library()


def _bind(name: str, result: Any, *arguments: Any) -> Any:
    return ctypes.CFUNCTYPE(result, *arguments)((name, _library))


def link_embree(name: str, argument_count: int) -> Callable[..., None]:
    """An Embree procedure that kernels can call."""
    return link_procedure(_library, name, argument_count)


_new_device = _bind("rtcNewDevice", c_void_p, c_char_p)
_get_device_error = _bind("rtcGetDeviceError", c_int, c_void_p)
_get_device_property = _bind("rtcGetDeviceProperty", c_ssize_t, c_void_p, c_int)
_new_scene = _bind("rtcNewScene", c_void_p, c_void_p)
_set_scene_flags = _bind("rtcSetSceneFlags", None, c_void_p, c_int)
_set_scene_quality = _bind("rtcSetSceneBuildQuality", None, c_void_p, c_int)
_commit_scene = _bind("rtcCommitScene", None, c_void_p)
_release_scene = _bind("rtcReleaseScene", None, c_void_p)
_new_geometry = _bind("rtcNewGeometry", c_void_p, c_void_p, c_int)
_set_geometry_quality = _bind("rtcSetGeometryBuildQuality", None, c_void_p, c_int)
_set_mask = _bind("rtcSetGeometryMask", None, c_void_p, c_uint)
_enable_filter = _bind("rtcSetGeometryEnableFilterFunctionFromArguments", None, c_void_p, c_bool)
_share_buffer = _bind("rtcSetSharedGeometryBuffer", None, c_void_p, c_int, c_uint, c_int, c_void_p, *[c_size_t] * 3)
_commit_geometry = _bind("rtcCommitGeometry", None, c_void_p)
_attach_geometry = _bind("rtcAttachGeometry", c_uint, c_void_p, c_void_p)
_release_geometry = _bind("rtcReleaseGeometry", None, c_void_p)

# A build on one thread always gives the same tree, and so the same hit where two triangles tie.
_device = _new_device(b"threads=1")
# Sixteen rays go in one packet with AVX-512. Without it Embree would trace them one by one.
PACKET_LANES = 16 if _get_device_property(_device, _HAS_NATIVE_16) else 8


class EmbreeScene:
    """Either one mesh's triangles or a set of instances."""

    def __init__(self, is_deformable: bool = False) -> None:
        self.handle: int = _new_scene(_device)
        self.geometries: list[int] = []
        self._is_deformable = is_deformable
        self._shared_arrays: list[np.ndarray] = []
        _set_scene_flags(self.handle, _ROBUST | _FILTER_IN_ARGUMENTS | (_DYNAMIC if is_deformable else 0))
        _set_scene_quality(self.handle, _LOW if is_deformable else _MEDIUM)

    def add_triangles(self, vertices: np.ndarray, triangles: np.ndarray, mask: int, is_filtered: bool) -> None:
        """Share, without copying, rows that start with a position and rows that start with three indices."""
        geometry = self._add_geometry(_TRIANGLES, mask)
        for kind, layout, rows in (VERTEX_BUFFER, _FLOAT3, vertices), (_INDEX_BUFFER, _UINT3, triangles):
            _share_buffer(geometry, kind, 0, layout, rows.ctypes.data, 0, rows.strides[0], len(rows))
            self._shared_arrays.append(rows)
        _set_geometry_quality(geometry, _REFIT if self._is_deformable else _MEDIUM)
        _enable_filter(geometry, is_filtered)
        _commit_geometry(geometry)

    def add_instance(self, mask: int) -> None:
        """It must be given a scene and a transform before the next commit."""
        self._add_geometry(_INSTANCE, mask)

    def commit(self) -> None:
        _commit_scene(self.handle)
        if code := _get_device_error(_device):
            raise RuntimeError(f"Embree failed with error {code}")

    def __del__(self, release: Any = _release_scene) -> None:
        release(self.handle)

    def _add_geometry(self, kind: int, mask: int) -> int:
        geometry = _new_geometry(_device, kind)
        _set_mask(geometry, mask)
        _attach_geometry(self.handle, geometry)
        _release_geometry(geometry)  # the scene now owns it
        self.geometries.append(geometry)
        return geometry
