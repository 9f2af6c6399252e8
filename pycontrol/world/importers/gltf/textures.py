"""Decode glTF images into the engine's texture format: repeat wrapping and power-of-two sides."""

import io
from functools import cache
from typing import NamedTuple

import cv2
import numpy as np
from PIL import Image

from dataset_spec.errors import FogtownError
from pycontrol.world.importers.gltf import schema
from pycontrol.world.importers.gltf.document import Document

MAX_IMAGE_SIDE, MAX_TEXELS = 8192, 2**30
_MAX_TEXTURE_SIDE = 4096
_CLAMP, _MIRROR = 33071, 33648


class UvMapping(NamedTuple):
    """A texture's UV set, UV transform and wrap modes."""

    tex_coord: int = 0
    transform: tuple[float, ...] = (1, 0, 0, 0, 1, 0)
    wraps: tuple[int, int] = (0, 0)

    def transform_uvs(self, source_uvs: np.ndarray) -> np.ndarray:
        matrix = np.reshape(self.transform, (2, 3)).astype(np.float32)
        uvs = source_uvs @ matrix[:, :2].T + matrix[:, 2]
        for axis, wrap in enumerate(self.wraps):
            if wrap == _CLAMP:
                uvs[:, axis] = uvs[:, axis].clip(0, 1)
            elif wrap == _MIRROR:
                uvs[:, axis] /= 2  # the texture stores the image and its mirror image
        return uvs


class TextureReader:
    def __init__(self, document: Document) -> None:
        self._document, self._texel_count = document, 0
        self._decode_rgba_cached = cache(self._decode_image)
        self._decode_rgb_cached = cache(lambda *key: np.ascontiguousarray(self._decode_rgba_cached(*key)[..., :3]))

    def read_uv_mapping(self, info: schema.TextureInfo) -> UvMapping:
        uv_transform = self._document.parse_extensions(info, schema.TextureTransform, "KHR_texture_transform")
        (x, y), (width, height), cos, sin = (
            uv_transform.offset,
            uv_transform.scale,
            np.cos(uv_transform.rotation),
            np.sin(uv_transform.rotation),
        )
        transform = (cos * width, sin * height, x, -sin * width, cos * height, y)
        return UvMapping(
            info.tex_coord if uv_transform.tex_coord is None else uv_transform.tex_coord,
            transform,
            self._get_cache_key(info)[1],
        )

    def read_rgb(self, info: schema.TextureInfo) -> np.ndarray:
        return self._decode_rgb_cached(*self._get_cache_key(info))

    def read_alpha(self, info: schema.TextureInfo) -> np.ndarray:
        return self._decode_rgba_cached(*self._get_cache_key(info))[..., 3]

    def _get_cache_key(self, info: schema.TextureInfo) -> tuple[int, tuple[int, int]]:
        document, gltf = self._document, self._document.gltf
        texture = document.get_item(gltf.textures, info.index, "texture")
        source = texture.source
        if (
            source is None
            and (source := document.parse_extensions(texture, schema.Texture, "EXT_texture_webp").source) is None
        ):
            raise FogtownError(
                f"{document.name}: texture {info.index} has no PNG, JPEG or WebP image; export it with one"
            )
        sampler = (
            schema.Sampler()
            if texture.sampler is None
            else document.get_item(gltf.samplers, texture.sampler, "sampler")
        )
        return source, (sampler.wrap_s, sampler.wrap_t)

    def _decode_image(self, source: int, wraps: tuple[int, int]) -> np.ndarray:
        document = self._document
        entry = document.get_item(document.gltf.images, source, "image")
        image_name = entry.uri if entry.uri and len(entry.uri) < 200 and ":" not in entry.uri else entry.name or source
        size_error = FogtownError(
            f"{document.name}: image {image_name} is over {MAX_IMAGE_SIDE} pixels a side; scale it down"
        )
        content = io.BytesIO(document.read_content(entry))
        try:
            image: Image.Image = Image.open(content, formats=("PNG", "JPEG", "WEBP"))
            if max(image.size) > MAX_IMAGE_SIDE:
                raise size_error
            rgba = np.asarray((image.point(lambda grey: grey / 257) if image.mode == "I;16" else image).convert("RGBA"))
        except Image.DecompressionBombError:
            raise size_error from None
        except OSError, SyntaxError:
            raise FogtownError(
                f"{document.name}: image {image_name} is not a valid PNG, JPEG or WebP; save it as one"
            ) from None
        # Round each side up to a power of two, unless it exceeds one only slightly.
        width, height = (min(1 << int(np.ceil(np.log2(side) - 0.15)), _MAX_TEXTURE_SIDE) for side in image.size)
        if (width, height) != image.size:
            is_downscale = width * height < image.width * image.height
            rgba = cv2.resize(rgba, (width, height), interpolation=cv2.INTER_AREA if is_downscale else cv2.INTER_LINEAR)
        for axis, wrap in zip((1, 0), wraps, strict=True):
            if wrap == _MIRROR:
                rgba = np.concatenate([rgba, np.flip(rgba, axis)], axis)
        self._texel_count += rgba[..., 0].size
        if self._texel_count > MAX_TEXELS:
            raise FogtownError(f"{document.name}: its textures exceed {MAX_TEXELS} texels in total; scale them down")
        return rgba
