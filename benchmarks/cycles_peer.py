"""Blender Cycles drawing the clear image of our frames. Prints its seconds a frame.

    PYTHON_WITH_BPY benchmarks/cycles_peer.py SCENE.npz

`bpy` needs an older NumPy than fogtown, so `speed.py` runs this in another environment. It has the same work as
Mitsuba: two bounces, four samples and the denoiser's fast setting. The scene stays loaded between frames.
"""

import sys
import time
from pathlib import Path

import bpy
import numpy as np
from mathutils import Matrix, Vector

# Blender's camera looks along -z with y up.
_OPTICAL_FROM_BLENDER = np.diag([1.0, -1.0, -1.0, 1.0])


def add_object(name: str, data: object) -> bpy.types.Object:
    blender_object = bpy.data.objects.new(name, data)
    bpy.context.scene.collection.objects.link(blender_object)
    return blender_object


def add_mesh(positions: np.ndarray, colors: np.ndarray, triangles: np.ndarray) -> None:
    mesh = bpy.data.meshes.new("city")
    mesh.vertices.add(len(positions))
    mesh.loops.add(triangles.size)
    mesh.polygons.add(len(triangles))
    mesh.attributes["position"].data.foreach_set("vector", positions.ravel())
    mesh.attributes[".corner_vert"].data.foreach_set("value", triangles.ravel())
    mesh.polygons.foreach_set("loop_start", np.arange(0, triangles.size, 3, np.int32))
    mesh.attributes.new("albedo", "FLOAT_VECTOR", "POINT").data.foreach_set("vector", colors.ravel())
    mesh.shade_flat()
    mesh.materials.append(bpy.data.materials.new("diffuse"))
    nodes, links = mesh.materials[0].node_tree.nodes, mesh.materials[0].node_tree.links
    albedo, diffuse = nodes.new("ShaderNodeAttribute"), nodes.new("ShaderNodeBsdfDiffuse")
    albedo.attribute_name = "albedo"
    links.new(albedo.outputs["Color"], diffuse.inputs["Color"])
    links.new(diffuse.outputs["BSDF"], nodes["Material Output"].inputs["Surface"])
    add_object("city", mesh)


def add_daylight(panorama: np.ndarray, sun_direction: np.ndarray, sun_irradiance: np.ndarray) -> None:
    sun = bpy.data.lights.new("sun", "SUN")
    sun.energy, sun.color = sun_irradiance.max(), sun_irradiance / sun_irradiance.max()
    add_object("sun", sun).rotation_euler = Vector(sun_direction).to_track_quat("Z", "Y").to_euler()
    rows, columns, _ = panorama.shape
    image = bpy.data.images.new("sky", columns, rows, float_buffer=True)
    # Ours starts in the north and at the zenith, and Blender's in the west and at the nadir.
    texels = np.roll(panorama[::-1], columns // 4, axis=1)
    image.pixels.foreach_set(np.pad(texels, ((0, 0), (0, 0), (0, 1)), constant_values=1).ravel())
    world = bpy.context.scene.world = bpy.data.worlds.new("sky")
    sky = world.node_tree.nodes.new("ShaderNodeTexEnvironment")
    sky.image = image
    world.node_tree.links.new(sky.outputs["Color"], world.node_tree.nodes["Background"].inputs["Color"])


def main(path: Path) -> None:
    arrays = np.load(path)
    bpy.ops.wm.read_factory_settings(use_empty=True)
    add_mesh(arrays["positions"], arrays["colors"], arrays["triangles"])
    add_daylight(arrays["panorama"], arrays["sun_direction"], arrays["sun_irradiance"])
    scene, camera_data = bpy.context.scene, bpy.data.cameras.new("camera")
    scene.render.resolution_x, scene.render.resolution_y = arrays["size"].tolist()
    camera_data.lens, camera_data.clip_end = (
        camera_data.sensor_width * arrays["intrinsics"][0, 0] / arrays["size"][0],
        1e5,
    )
    scene.camera = add_object("camera", camera_data)
    scene.render.engine, scene.render.use_persistent_data = "CYCLES", True
    scene.cycles.samples, scene.cycles.use_adaptive_sampling = 4, False
    scene.cycles.max_bounces = 1  # Cycles does not count the first surface
    scene.cycles.denoising_quality, scene.cycles.denoising_input_passes = "FAST", "RGB"
    scene.view_settings.view_transform = "Standard"

    finish_times = []
    for pose in (arrays["poses"][0], *arrays["poses"]):
        scene.camera.matrix_world = Matrix((pose @ _OPTICAL_FROM_BLENDER).tolist())
        bpy.ops.render.render()
        finish_times.append(time.perf_counter())
    bpy.data.images["Render Result"].save_render(str(path.with_suffix(".png")))
    print("seconds:", np.diff(finish_times).mean())


if __name__ == "__main__":
    main(Path(sys.argv[1]))
