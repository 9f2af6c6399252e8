"""Window filters and resampling, on float32 planes."""

import cv2
import numpy as np


def apply_min_filter(plane: np.ndarray, window_size: int) -> np.ndarray:
    return cv2.erode(plane, np.ones((window_size, window_size), np.uint8))


def apply_max_filter(plane: np.ndarray, window_size: int) -> np.ndarray:
    return cv2.dilate(plane, np.ones((window_size, window_size), np.uint8))


def apply_box_filter(plane: np.ndarray, window_size: int) -> np.ndarray:
    return cv2.blur(plane, (window_size, window_size), borderType=cv2.BORDER_REFLECT)


def compute_gradient_magnitude(image: np.ndarray) -> np.ndarray:
    """|dx| + |dy| by forward differences, of a plane or of each plane of an image."""
    magnitude = np.zeros_like(image)
    magnitude[..., :-1] = np.abs(np.diff(image, axis=-1))
    magnitude[..., :-1, :] += np.abs(np.diff(image, axis=-2))
    return magnitude


def resize_plane(plane: np.ndarray, shape: tuple[int, ...], interpolation: int = cv2.INTER_LINEAR) -> np.ndarray:
    """Resize `plane` to the last two dimensions of `shape`."""
    return cv2.resize(plane, (shape[-1], shape[-2]), interpolation=interpolation)


def subsample_plane(plane: np.ndarray, step: float) -> np.ndarray:
    """About every `step`th pixel. Unlike averaging, this keeps the distribution of the values."""
    return resize_plane(plane, _divide_shape(plane.shape, step), cv2.INTER_NEAREST_EXACT)


def downscale_image(image: np.ndarray, short_side: int) -> np.ndarray:
    """Downscale by area averaging until the shorter side is at most `short_side`."""
    shape = _divide_shape(image.shape, min(image.shape[1:]) / short_side)
    return np.stack([resize_plane(plane, shape, cv2.INTER_AREA) for plane in image])


def _divide_shape(shape: tuple[int, ...], step: float) -> tuple[int, ...]:
    return tuple(max(1, round(length / max(step, 1))) for length in shape[-2:])


def apply_guided_filter(guide: np.ndarray, source: np.ndarray, radius: int, epsilon: float) -> np.ndarray:
    """The guided filter (He, Sun and Tang), in its fast form: the local linear models are fitted to a sample of pixels.

    The guide is a plane or an RGB image. The source may be smaller; the result has the guide's size.
    """
    planes = guide.reshape(-1, *guide.shape[-2:])
    step = max(1, radius // 5)
    window_size = 2 * round(radius / step) + 1
    subsampled_planes = [subsample_plane(plane, step) for plane in planes]
    source = resize_plane(source, subsampled_planes[0].shape, cv2.INTER_NEAREST_EXACT)
    means, source_mean = (
        [apply_box_filter(plane, window_size) for plane in subsampled_planes],
        apply_box_filter(source, window_size),
    )

    def compute_covariances(other: np.ndarray, other_mean: np.ndarray) -> np.ndarray:
        return np.stack(
            [
                apply_box_filter(p * other, window_size) - m * other_mean
                for p, m in zip(subsampled_planes, means, strict=True)
            ]
        )

    matrix = np.stack([compute_covariances(plane, mean) for plane, mean in zip(subsampled_planes, means, strict=True)])
    matrix[np.diag_indices(len(planes))] += epsilon
    slopes = _solve_per_pixel(matrix, compute_covariances(source, source_mean))
    result = resize_plane(apply_box_filter(source_mean - (slopes * means).sum(axis=0), window_size), guide.shape)
    for plane, slope in zip(planes, slopes, strict=True):
        cv2.accumulateProduct(resize_plane(apply_box_filter(slope, window_size), guide.shape), plane, result)
    return result


def _solve_per_pixel(matrix: np.ndarray, rhs: np.ndarray) -> np.ndarray:
    """A symmetric 1x1 or 3x3 system at every pixel. Cramer's rule works on whole planes, unlike np.linalg.solve."""
    if len(matrix) == 1:
        return rhs / matrix[0]
    adjugate = np.stack([np.cross(matrix[row - 2], matrix[row - 1], axis=0) for row in range(3)])
    return (adjugate * rhs).sum(axis=1) / (adjugate[0] * matrix[0]).sum(axis=0)
