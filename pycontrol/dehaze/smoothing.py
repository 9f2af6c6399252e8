"""Weighted least-squares smoothing: conjugate gradients, preconditioned by a multigrid cycle.

A sparse factorisation takes seconds a megapixel, and its time and memory grow faster than the image.
"""

from typing import NamedTuple

import cv2
import numpy as np

from pycontrol.jit import kernel

_MAX_ITERATIONS = 120
_CONVERGED_ITERATIONS = 4  # conjugate gradients can stagnate before they reach a region that strong edges isolate
# Merging 2x2 cells doubles the effective edge weights. Scaling them by nearly 1/2 speeds convergence.
_COARSE_WEIGHT_SCALE = 0.6


class _Grid(NamedTuple):
    """Every array has a one-cell border with zero edge weights, so that the kernels need no boundary cases."""

    weight: np.ndarray
    east: np.ndarray  # the edge weight between each cell and the next in its row
    south: np.ndarray
    inverse_diagonal: np.ndarray


def compute_edge_weights(plane: np.ndarray, strength: float, epsilon: float) -> tuple[np.ndarray, np.ndarray]:
    """Smoothness weights along rows and along columns, which decrease with the gradient of `plane`."""
    return strength / (np.diff(plane, axis=1) ** 2 + epsilon), strength / (np.diff(plane, axis=0) ** 2 + epsilon)


def solve_weighted_least_squares(
    target: np.ndarray,
    weight: np.ndarray,
    edge_weights: tuple[np.ndarray | float, np.ndarray | float],
    tolerance: float = 3e-4,
) -> np.ndarray:
    """The x that minimises sum weight·(x - target)² + sum edge weight·(difference between neighbours)².

    It stops when consecutive iterations each change x by less than `tolerance`, RMS. `weight` must be positive.
    """
    east, south = np.zeros((2, *target.shape), np.float32)
    east[:, :-1], south[:-1] = edge_weights
    grids = _build_grid_hierarchy(weight.astype(np.float32, copy=False), east, south)
    # Solving for the deviation from the mean keeps float32 precise where edge weights far exceed data weights.
    mean = np.float32((weight * target).sum() / weight.sum())
    residual = np.pad(weight * (target - mean), 1).astype(np.float32, copy=False)
    solution, direction, response = np.zeros((3, *residual.shape), np.float32)
    previous_rho, converged_count = np.inf, 0
    for _ in range(_MAX_ITERATIONS):
        correction = _run_v_cycle(grids, residual)
        rho = float(np.vdot(residual, correction))
        if rho < 1e-20:
            break
        cv2.scaleAdd(direction, rho / previous_rho, correction, dst=direction)
        _apply_operator(*grids[0][:3], direction, response)
        step, previous_rho = rho / float(np.vdot(direction, response)), rho
        cv2.scaleAdd(direction, step, solution, dst=solution)
        cv2.scaleAdd(response, -step, residual, dst=residual)
        converged_count = (
            converged_count + 1 if step**2 * np.vdot(direction, direction) < tolerance**2 * target.size else 0
        )
        if converged_count == _CONVERGED_ITERATIONS:
            break
    return solution[1:-1, 1:-1] + mean


def _build_grid_hierarchy(weight: np.ndarray, east: np.ndarray, south: np.ndarray) -> list[_Grid]:
    diagonal = weight + east + south
    diagonal[:, 1:] += east[:, :-1]
    diagonal[1:] += south[:-1]
    grid = _Grid(*(np.pad(array, 1) for array in (weight, east, south, 1 / diagonal)))
    if weight.size == 1:
        return [grid]
    # The border makes odd sides even.
    odd, even = slice(1, -1, 2), slice(2, None, 2)
    coarse_weight = sum(grid.weight[rows, columns] for rows in (odd, even) for columns in (odd, even))
    east = _COARSE_WEIGHT_SCALE * (grid.east[odd, even] + grid.east[even, even])
    south = _COARSE_WEIGHT_SCALE * (grid.south[even, odd] + grid.south[even, even])
    return [grid, *_build_grid_hierarchy(np.asarray(coarse_weight), east, south)]


def _run_v_cycle(grids: list[_Grid], rhs: np.ndarray) -> np.ndarray:
    """One V-cycle. Post-smoothing mirrors pre-smoothing, since the preconditioner must be symmetric."""
    grid = grids[0]
    estimate = rhs * grid.inverse_diagonal
    if len(grids) > 1:
        _run_gauss_seidel_sweep(*grid[1:], rhs, estimate, 1)
        response = np.zeros_like(rhs)
        _apply_operator(*grid[:3], estimate, response)
        coarse_rhs = np.zeros_like(grids[1].weight)
        _restrict_residual(rhs, response, coarse_rhs)
        _prolong_correction(_run_v_cycle(grids[1:], coarse_rhs), estimate)
        _run_gauss_seidel_sweep(*grid[1:], rhs, estimate, 1)
        _run_gauss_seidel_sweep(*grid[1:], rhs, estimate, 0)
    return estimate


@kernel
def _apply_operator(weight: np.ndarray, east: np.ndarray, south: np.ndarray, x: np.ndarray, out: np.ndarray) -> None:
    for above in range(x.shape[0] - 2):
        for left in range(x.shape[1] - 2):
            row, column = above + 1, left + 1
            centre = x[row, column]
            out[row, column] = (
                weight[row, column] * centre
                + east[row, column] * (centre - x[row, column + 1])
                + east[row, left] * (centre - x[row, left])
                + south[row, column] * (centre - x[row + 1, column])
                + south[above, column] * (centre - x[above, column])
            )


@kernel
def _run_gauss_seidel_sweep(
    east: np.ndarray, south: np.ndarray, inverse_diagonal: np.ndarray, rhs: np.ndarray, x: np.ndarray, parity: int
) -> None:
    """Red-black Gauss-Seidel on the cells of one `parity`."""
    for above in range(x.shape[0] - 2):
        first = (above + parity) & 1
        for pair in range((x.shape[1] - 1 - first) // 2):
            left = 2 * pair + first
            row, column = above + 1, left + 1
            x[row, column] = inverse_diagonal[row, column] * (
                rhs[row, column]
                + east[row, column] * x[row, column + 1]
                + east[row, left] * x[row, left]
                + south[row, column] * x[row + 1, column]
                + south[above, column] * x[above, column]
            )


@kernel
def _restrict_residual(rhs: np.ndarray, response: np.ndarray, coarse: np.ndarray) -> None:
    for above in range(rhs.shape[0] - 2):
        for pair in range(coarse.shape[1] - 2):
            row, column = above + 1, 2 * pair + 1
            coarse[above // 2 + 1, pair + 1] += (
                rhs[row, column] - response[row, column] + rhs[row, column + 1] - response[row, column + 1]
            )


@kernel
def _prolong_correction(coarse: np.ndarray, x: np.ndarray) -> None:
    for above in range(x.shape[0] - 2):
        for left in range(x.shape[1] - 2):
            x[above + 1, left + 1] += coarse[above // 2 + 1, left // 2 + 1]
