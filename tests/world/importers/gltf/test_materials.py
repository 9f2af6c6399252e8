import numpy as np
import pytest

from dataset_spec.classes import Label
from pycontrol.scene.model import Instance
from tests.oracles.gltf_files import SQUARE_UVS, GltfFile
from tests.oracles.synthetic_scenes import UNIFORM_DAYLIGHT, make_box_mesh, make_camera, render_static_shot

# A square fills 40 by 40 pixels of this view, from 2 m.
FRONT_CAMERA = make_camera((0, -2, 0), (0, 0, 0), width=40, height=40, focal=40.0)
RED, GREEN, BLUE, BLACK = (255, 0, 0), (0, 255, 0), (0, 0, 255), (0, 0, 0)
QUADRANTS = np.array([[RED, GREEN], [BLUE, BLACK]]).repeat(12, axis=0).repeat(20, axis=1)


def add_square_node(file, uvs=SQUARE_UVS, **material):
    file.add_node("thing", mesh=file.add_square(file.add_entry("materials", **material), uvs))
    return file


def render_quadrants(city, file):
    return (render_static_shot(city(file).instances, FRONT_CAMERA).rgb[10::20, 10::20] > 128) * 255


def add_emissive_square(file, texture, **keys):
    black_pbr = {"baseColorFactor": [0, 0, 0, 1], "metallicFactor": 0}
    return add_square_node(
        file, pbrMetallicRoughness=black_pbr, emissiveFactor=[1, 1, 1], emissiveTexture=texture, **keys
    )


@pytest.mark.parametrize("image_format", ["PNG", "JPEG", "WEBP"])
def test_texture_of_any_size_keeps_its_orientation(load_city, image_format):
    file = GltfFile()
    np.testing.assert_array_equal(
        render_quadrants(load_city, add_emissive_square(file, file.add_texture(QUADRANTS, image_format))),
        QUADRANTS[::12, ::20],
    )


def test_texture_transform_example_from_the_specification_selects_the_lower_left_quadrant(load_city):
    file, uv_transform = GltfFile(), {"offset": [0, 1], "rotation": np.pi / 2, "scale": [0.5, 0.5]}
    pixels = np.zeros((48, 80, 3))
    pixels[24:, :40] = QUADRANTS
    rendered = render_quadrants(
        load_city,
        add_emissive_square(file, file.add_texture(pixels) | {"extensions": {"KHR_texture_transform": uv_transform}}),
    )
    np.testing.assert_array_equal(rendered, np.rot90(QUADRANTS[::12, ::20], -1))


def test_mirrored_repeat_wrap_mode_flips_the_texture(load_city):
    file = GltfFile()
    rendered = render_quadrants(
        load_city, add_emissive_square(file, file.add_texture(QUADRANTS, wrapS=33648), uvs=SQUARE_UVS + 1)
    )
    np.testing.assert_array_equal(rendered, [[GREEN, RED], [BLACK, BLUE]])


def test_factors_maps_and_extensions_are_imported(load_city):
    file = GltfFile()
    surface = {"baseColorFactor": [0.1, 0.2, 0.3, 0], "roughnessFactor": 0.4}
    surface["metallicRoughnessTexture"] = file.add_texture([[(0, 50, 60)]])
    extensions = {
        "KHR_materials_clearcoat": {"clearcoatFactor": 1},
        "KHR_materials_transmission": {"transmissionFactor": 0.7},
        "KHR_materials_ior": {"ior": 2},
        "KHR_materials_emissive_strength": {"emissiveStrength": 4},
    }
    normal_texture = file.add_texture([[(228, 128, 200)]]) | {"scale": 0.5}
    add_square_node(
        file,
        pbrMetallicRoughness=surface,
        normalTexture=normal_texture,
        emissiveFactor=[0.5, 0, 0],
        extensions=extensions,
    )
    (material,) = load_city(file).instances[0].mesh.materials
    assert (material.color, material.roughness, material.metallic) == ((0.1, 0.2, 0.3), 0.4, 1)
    assert (material.clearcoat, material.transmission, material.alpha_map) == (True, 0.7, None)
    assert (material.reflectance, material.emission_nits[0]) == pytest.approx((1 / 9, 2 * 8000))
    assert material.metallic_roughness_map.tolist() == [[[0, 50, 60]]]
    assert material.normal_map.tolist() == [[[178, 128, 200]]]


def test_map_with_a_different_uv_mapping_is_ignored_with_a_warning(load_city, caplog):
    file = GltfFile()
    surface = {"baseColorTexture": file.add_texture(QUADRANTS)}
    add_square_node(
        file, name="bark", pbrMetallicRoughness=surface, normalTexture=file.add_texture(QUADRANTS) | {"texCoord": 1}
    )
    (material,) = load_city(file).instances[0].mesh.materials
    assert (material.color_map.shape, material.normal_map) == ((32, 64, 3), None)
    assert "'bark' has maps with different UV mappings" in caplog.text


@pytest.mark.parametrize(
    ("mode", "opaque_alpha"), [({"alphaMode": "MASK", "alphaCutoff": 0.3}, 100), ({"alphaMode": "BLEND"}, 255)]
)
def test_depth_labels_and_visibility_ignore_alpha_cutout_texels(load_city, mode, opaque_alpha):
    file, alpha = GltfFile(), np.random.default_rng(0).choice([0, opaque_alpha], (8, 8))
    colors = file.add_texture(np.dstack([np.zeros((8, 8, 3)), alpha]))
    add_square_node(file, pbrMetallicRoughness={"baseColorTexture": colors}, **mode)
    wall = Instance(make_box_mesh((-9, 9), (3, 4), (-9, 9), Label.WALL))
    shot = render_static_shot(
        [*load_city(file, classes={"thing": "car"}).instances, wall], FRONT_CAMERA, ["semantic", "objects"]
    )
    hit = (alpha > 0).repeat(5, axis=0).repeat(5, axis=1)
    np.testing.assert_allclose(shot.depth, np.where(hit, 2, 5), rtol=1e-5)
    np.testing.assert_array_equal(shot.semantic, np.where(hit, Label.CAR, Label.WALL))
    assert [(scene_object.visible_pixels, scene_object.visible_fraction) for scene_object in shot.objects] == [
        (hit.sum(), 1.0)
    ]


def test_transmission_map_assigns_glass_per_triangle(load_city):
    file = GltfFile()
    windows = file.add_texture([[BLACK, RED]])
    glass = {"KHR_materials_transmission": {"transmissionFactor": 1, "transmissionTexture": windows}}
    add_square_node(file, SQUARE_UVS / 2, extensions=glass)
    file.add_node(mesh=file.add_square(0, SQUARE_UVS / 2 + 0.5))
    meshes = [part.mesh for part in load_city(file).instances]
    assert [[mesh.materials[material_id].transmission for material_id in mesh.material_ids] for mesh in meshes] == [
        [0, 0],
        [1, 1],
    ]


def test_uniformly_blended_surface_is_glass_and_writes_depth(load_city):
    file = add_square_node(GltfFile(), alphaMode="BLEND", pbrMetallicRoughness={"baseColorFactor": [0, 0, 0, 0.4]})
    shot = render_static_shot(load_city(file).instances, FRONT_CAMERA)
    assert shot.depth == pytest.approx(2)
    transmittance = ((shot.rgb[20, 20] / 255 + 0.055) / 1.055) ** 2.4 / UNIFORM_DAYLIGHT.sky[0, 0]
    assert transmittance == pytest.approx([0.04 + 0.96 * 0.6] * 3, abs=0.02)
