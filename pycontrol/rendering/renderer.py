"""Render a frame index to a `Shot`, for both the pipeline and the Python API."""

from dataclasses import replace
from functools import partial
from typing import Protocol

import numpy as np
import shapely

from dataset_spec.medium import ViewContext
from dataset_spec.recipe import BASE_OUTPUTS, Recipe, SequenceSpec
from pycontrol.labels import LabelInputs, Labeller
from pycontrol.rendering.capture_cache import CaptureCache
from pycontrol.rendering.imaging import create_camera_model
from pycontrol.rendering.shot import Shot
from pycontrol.scene.capture import Capture, Engine
from pycontrol.scene.lights import SceneLights
from pycontrol.scene.model import Camera, FrameState, Scene
from pycontrol.weather import StoredView
from pycontrol.weather.lamps import select_lights_in_range
from pycontrol.world.timing import MIN_TIME_S

# The time step of the camera's finite-difference velocity. No frame interval is shorter.
_FINITE_DIFFERENCE_S = 1e-3


class Timeline(Protocol):
    """The interface that `Renderer` requires of a world."""

    @property
    def scene(self) -> Scene: ...

    def get_state_at(self, time_s: float, camera: Camera | None = None) -> FrameState: ...

    def get_camera_pose(self, time_s: float) -> np.ndarray: ...

    def compute_velocities(self, time_s: float) -> np.ndarray: ...

    def find_ego_lane(self, time_s: float) -> shapely.Geometry: ...


def _get_state(world: Timeline, fps: float, index: float, camera: Camera | None = None) -> FrameState:
    return world.get_state_at(index / fps, camera)


class Renderer:
    """Renders one sequence. It is thread-safe; with flow, rendering frames in order is fastest."""

    def __init__(
        self, engine: Engine, world: Timeline, recipe: Recipe, sequence: SequenceSpec, in_order: bool = True
    ) -> None:
        self._engine, self._world, self._sequence = engine, world, sequence
        self._recipe = recipe.model_copy(
            update={"weather": recipe.get_weather(sequence), "effects": recipe.get_effects(sequence)}
        )
        self._right_recipe = self._recipe.model_copy(update={"outputs": BASE_OUTPUTS})
        self._labeller = Labeller(world.scene, recipe.outputs)
        self._lights = SceneLights(world.scene)
        # A bound method would form a reference cycle, and keep the city in memory until garbage collection.
        self._get_state = partial(_get_state, world, sequence.fps)
        self._capture_cache = CaptureCache(engine, self._get_state, sequence.frames if in_order else 0)

    def render_shot(self, index: float, camera: Camera | None = None) -> Shot:
        """`index` may be fractional. A `camera` replaces the sequence's, and is stationary."""
        outputs, time_s = self._recipe.outputs, index / self._sequence.fps
        if "flow" in outputs:
            capture_cache = (
                CaptureCache(self._engine, lambda frame_index: self._get_state(frame_index, camera), 0)
                if camera
                else self._capture_cache
            )
            state, capture, neighbours = capture_cache.capture_with_neighbours(index)
        else:
            state = self._get_state(index, camera)
            capture, neighbours = self._engine.capture_frame(state), None
        velocities = self._world.compute_velocities(time_s) if "objects" in outputs else None
        ego_lane = self._world.find_ego_lane(time_s) if "drivable" in outputs else None
        images, records = self._labeller.compute_labels(LabelInputs(state, capture, neighbours, velocities, ego_lane))
        if "flow" in outputs and (index - 1) / self._sequence.fps < MIN_TIME_S:
            # At a very low frame rate, the frame before the first precedes the simulation.
            images |= {name: np.zeros_like(images[name]) for name in ("flow_backward", "flow_backward_valid")}
        view_context = self._build_view_context(time_s, state.camera, is_moving=camera is None)
        lights = select_lights_in_range(self._lights.get_active_lights(state), view_context.world_from_camera)
        right = self._render_right_shot(index, state, view_context, lights) if "stereo" in outputs else None
        shot = self._build_unlabelled_shot(index, state.camera, capture, view_context, lights)
        return replace(shot, labels=images, records=records or (), right_shot=right)

    def _build_view_context(self, time_s: float, camera: Camera, is_moving: bool) -> ViewContext:
        pose, daylight = np.asarray(camera.world_from_camera, float), self._world.scene.daylight
        next_pose = self._world.get_camera_pose(time_s + _FINITE_DIFFERENCE_S) if is_moving else pose
        rotation = next_pose[:3, :3] @ pose[:3, :3].T
        return ViewContext(
            world_from_camera=pose,
            airlight=np.asarray(daylight.airlight, float),
            time_s=time_s,
            seed=self._recipe.get_traffic_seed(self._sequence),
            sun_direction=np.asarray(daylight.sun_direction, float),
            sun_irradiance=np.asarray(daylight.sun_irradiance, float),
            velocity=(next_pose - pose)[:3, 3] / _FINITE_DIFFERENCE_S,
            angular_velocity=(rotation - rotation.T)[[2, 0, 1], [1, 2, 0]] / (2 * _FINITE_DIFFERENCE_S),
        )

    def _render_right_shot(
        self, index: float, left_state: FrameState, view_context: ViewContext, lights: np.ndarray
    ) -> Shot:
        view_context = view_context.translate_right(self._recipe.camera.baseline_m)
        state = replace(left_state, camera=replace(left_state.camera, world_from_camera=view_context.world_from_camera))
        return self._build_unlabelled_shot(index, state.camera, self._engine.capture_frame(state), view_context, lights)

    def _build_unlabelled_shot(
        self, index: float, camera: Camera, capture: Capture, view_context: ViewContext, lights: np.ndarray
    ) -> Shot:
        right = bool(view_context.baseline_m)
        return Shot(
            self._right_recipe if right else self._recipe,
            view_context.time_s,
            camera,
            StoredView.from_capture(capture, camera.intrinsics, lights),
            view_context,
            self._sequence.surface,
            self._sequence.hour,
            create_camera_model(self._recipe, self._sequence, round(index), camera.intrinsics, view_context),
        )
