import numpy as np
import pytest
import shapely
from hypothesis import given
from hypothesis import strategies as st

from pycontrol.world.actors.geometry import stack_xyz
from pycontrol.world.actors.vehicles.panels import SIDE, rounded_hull, sample_panel, split_panel
from pycontrol.world.modelling.builder import triangulate_grid

X, Z = np.meshgrid(np.linspace(0, 2, 5), np.linspace(0, 1, 4))
SLOPE = np.concatenate([stack_xyz(X, 0.3 * X, Z), stack_xyz(0 * X, 1, 0)], axis=-1).reshape(-1, 6)
PANEL = SLOPE[triangulate_grid(4, 5).reshape(-1, 3)]


def compute_side_area(panel):
    return shapely.area(shapely.polygons(panel[..., [0, 2]])).sum()


@given(st.integers(0, 10_000))
def test_split_panel_matches_shapely_and_conserves_area(seed):
    outline = rounded_hull(np.random.default_rng(seed).uniform(-0.5, 2.5, (8, 2)))
    inside, outside = split_panel(PANEL, SIDE, outline)
    expected = (outline & shapely.box(0, 0, 2, 1)).area
    assert (compute_side_area(inside), compute_side_area(outside)) == pytest.approx((expected, 2 - expected))
    np.testing.assert_allclose(inside[..., 1], 0.3 * inside[..., 0], atol=1e-12)


def test_sample_panel_interpolates_position_and_normal():
    np.testing.assert_allclose(sample_panel(PANEL, SIDE, [(1.3, 0.4)]), [(1.3, 0.39, 0.4, 0, 1, 0)], atol=1e-12)
