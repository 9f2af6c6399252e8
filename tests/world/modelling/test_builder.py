import math

import numpy as np
import pytest
import shapely
import trimesh
from hypothesis import given
from hypothesis import strategies as st

from dataset_spec.classes import Label
from pycontrol.scene.model import Light, Material
from pycontrol.scene.transforms import create_transform
from pycontrol.world.modelling.builder import TOP, MeshBuilder, Paint
from pycontrol.world.modelling.texturing import compute_normal_map, generate_noise, render_glyph

PAINT = Paint(Material("plain", tile_m=2.0), (0.5, 0.25, 1.0))
sizes, coordinates = st.floats(0.1, 20), st.floats(-50, 50)


def build_trimesh(builder):
    mesh = builder.build()
    return trimesh.Trimesh(mesh.positions, mesh.triangles)


@given(sizes, sizes, sizes, coordinates, st.floats(0, 7))
def test_box_is_watertight_and_faces_outward_in_any_frame(width, depth, height, x, heading):
    builder = MeshBuilder()
    with builder.push_transform(create_transform(x, 3, 1, heading)):
        builder.add_box((0, width), (0, depth), (0, height), PAINT)
    assert build_trimesh(builder).is_watertight
    assert build_trimesh(builder).volume == pytest.approx(width * depth * height, rel=1e-3)


def test_capped_tubes_have_the_volume_of_their_prisms():
    builder = MeshBuilder()
    builder.add_tube([[(0, 0, 0), (0, 0, 3)], [(5, 0, 0), (9, 0, 0)]], [[1.0], [0.5]], PAINT, sides=6, caps=True)
    assert build_trimesh(builder).volume == pytest.approx(1.5 * math.sqrt(3) * (3 + 4 * 0.25), rel=1e-5)


def test_only_thin_tubes_are_listed_as_thin_segments():
    builder = MeshBuilder()
    with builder.push_transform(create_transform(10)):
        builder.add_tube([[(0, 0, 0), (0, 0, 3)], [(5, 0, 0), (9, 0, 0)]], [[1.0], [0.01]], PAINT)
    np.testing.assert_allclose(builder.build().thin_segments, [(15, 0, 0, 19, 0, 0, 0.01)])


def test_polygon_holes_are_preserved():
    builder = MeshBuilder()
    builder.add_polygons(shapely.box(0, 0, 4, 5) - shapely.box(1, 1, 2, 3), 0.0, PAINT)
    assert build_trimesh(builder).area == pytest.approx(18)


def test_wall_uvs_are_in_metres_with_v_downward():
    builder = MeshBuilder()
    with builder.push_transform(create_transform(heading=1.0)):
        builder.add_quad((0, 0, 0), (6, 0, 0), (6, 0, 3), (0, 0, 3), PAINT)
    uvs = builder.build().uvs
    np.testing.assert_allclose(uvs - uvs[0], [(0, 0), (3, 0), (3, -1.5), (0, -1.5)], atol=1e-5)


def test_label_precedence_is_paint_then_frame_then_builder():
    builder = MeshBuilder(Label.POLE)
    with builder.push_transform(np.eye(4), Label.BUILDING):
        builder.add_box((0, 1), (0, 1), (0, 1), PAINT, TOP)
        builder.add_box((0, 1), (0, 1), (0, 2), PAINT._replace(label=Label.FENCE), TOP)
    builder.add_box((0, 1), (0, 1), (0, 3), PAINT, TOP)
    assert builder.build().labels[::2].tolist() == [Label.BUILDING, Label.FENCE, Label.POLE]


def test_added_mesh_lights_are_copied_and_transformed():
    lamp, street = MeshBuilder(), MeshBuilder()
    lamp.add_box((0, 1), (0, 1), (0, 1), PAINT)
    lamp.add_light(Light((1, 0, 5), (1, 0, 0), (10, 10, 10), 0.1, 1.0))
    with street.push_transform(create_transform(10, 0, 0, math.pi / 2, scale=2)):
        street.add_mesh(lamp.build())
    (light,) = street.build().lights
    assert light.position + light.direction == pytest.approx((10, 2, 10, 0, 1, 0))


def test_noise_is_standardised_and_tileable():
    field = generate_noise(np.random.default_rng(0), 128, 40, 2.5)
    assert (field.mean(), field.std()) == pytest.approx((0, 1), abs=1e-4)
    assert np.abs(field[0] - field[-1]).mean() < 2 * np.abs(np.diff(field, axis=0)).mean()


def test_normal_map_points_left_on_a_slope_rising_to_the_right():
    ramp = np.tile(np.arange(16) / 16, (16, 1))
    np.testing.assert_allclose(compute_normal_map(ramp, 1.0)[8, 8] / 127.5 - 1, (-0.707, 0, 0.707), atol=0.01)


def test_font_has_a_glyph_for_every_sign_character():
    from pycontrol.world.city.materials.trades import SIGN_VOCABULARIES

    words = []
    for vocabulary in SIGN_VOCABULARIES.values():
        words += [word for trade in vocabulary.trades.values() for words in trade[:3] for word in words]
        words += [word for words in vocabulary[1:] for word in words]
    missing = render_glyph("\uffff")
    assert [
        character for character in set("".join(words)) - {" "} if np.array_equal(render_glyph(character), missing)
    ] == []
