"""Previews a sequence's camera path without rendering: as a map, or as a pose file."""

from dataset_spec.recipe import Recipe, SequenceSpec
from pycontrol.world.motion import ScriptedMotion, compute_frame_times, find_camera_collisions, plan_motion
from pycontrol.world.trajectories.pose_files import PoseFormat, format_poses
from pycontrol.world.world import load_sequence_city


def render_map_image(recipe: Recipe, sequence: SequenceSpec, image_format: str = "png") -> tuple[bytes, list[str]]:
    """Return the map in the Matplotlib format `image_format`, and the collisions and warnings that it shows."""
    from pycontrol.world.town_map import draw_map

    scripted_motion = _build_scripted_motion(recipe, sequence)
    motion = plan_motion(scripted_motion)
    collisions = find_camera_collisions(motion.camera, sequence, scripted_motion.city)
    image = draw_map(scripted_motion.city, sequence, motion, collisions, image_format)
    return image, [*map(str, collisions), *motion.warnings]


def export_poses(recipe: Recipe, sequence: SequenceSpec, pose_format: PoseFormat) -> str:
    """A pose file with a line for each frame."""
    scripted_motion, times = _build_scripted_motion(recipe, sequence), compute_frame_times(sequence)
    return format_poses(times, (scripted_motion.camera or plan_motion(scripted_motion).camera)(times), pose_format)


def _build_scripted_motion(recipe: Recipe, sequence: SequenceSpec) -> ScriptedMotion:
    return ScriptedMotion(recipe, sequence, load_sequence_city(recipe, sequence))
