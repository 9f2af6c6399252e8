"""Small synthetic worlds with analytically known ground truth."""

from dataclasses import replace
from types import SimpleNamespace

import numpy as np
import shapely
from scipy.spatial.transform import Rotation

from dataset_spec.classes import Label
from dataset_spec.recipe import Recipe
from pycontrol.engines import open_engine
from pycontrol.rendering.renderer import Renderer
from pycontrol.scene.model import Camera, Daylight, FrameState, Instance, Material, Scene, Skin
from pycontrol.scene.transforms import create_transform, look_at
from pycontrol.world.modelling.builder import MeshBuilder, Paint

ALL_OUTPUTS = ["semantic", "instance", "objects", "flow", "drivable", "normals", "stereo"]
SKY_RADIANCE = 0.7
UNIFORM_DAYLIGHT = Daylight(
    sun_direction=np.array([0.0, 0.0, 1.0]),
    sun_irradiance=np.zeros(3),
    sun_radius=0.05,
    sky=np.full((16, 16, 3), SKY_RADIANCE, np.float32),
    ground=np.full(3, SKY_RADIANCE),
    airlight=np.array([0.75, 0.78, 0.8]),
    exposure=1e-4,
)
BLACK = Material("black", (0.0, 0.0, 0.0), reflectance=0.0)


def make_emissive_material(radiance, **maps):
    """A black emitter, whose outgoing radiance is `radiance` under any lighting."""
    return replace(BLACK, emission_nits=(radiance / UNIFORM_DAYLIGHT.exposure,) * 3, **maps)


def make_box_mesh(x, y, z, label=Label.STATIC, material=BLACK):
    builder = MeshBuilder(label)
    builder.add_box(x, y, z, Paint(material))
    return builder.build()


def make_camera(position=(0, 0, 0), target=(1, 0, 0), width=160, height=120, focal=100.0, centre=None):
    cx, cy = centre or ((width - 1) / 2, (height - 1) / 2)
    return Camera(width, height, np.array([[focal, 0, cx], [0, focal, cy], [0, 0, 1.0]]), look_at(position, target))


def make_rotation(axis, angle):
    transform = np.eye(4)
    transform[:3, :3] = Rotation.from_euler(axis, angle).as_matrix()
    return transform


class StaticWorld:
    def __init__(self, instances, camera):
        self.scene, self._camera = Scene(tuple(instances), UNIFORM_DAYLIGHT), camera

    def get_state_at(self, time_s, camera=None):
        return FrameState.at_rest(self.scene, camera or self._camera)

    def get_camera_pose(self, time_s):
        return self.get_state_at(time_s).camera.world_from_camera

    def compute_velocities(self, time_s):
        return np.zeros((10, 3))

    def find_ego_lane(self, time_s):
        return shapely.Polygon()


class Street:
    """A turning camera, a turning car with a window and a spinning wheel, a bending limb, and a car behind a wall."""

    CAR, LIMB, HIDDEN_CAR = 1, 2, 3
    BODY_INDEX, WHEEL_INDEX, LIMB_INDEX = 4, 5, 6
    WALL_X, POLE, LANE_Y = 20.0, (9.0, 4.0), (-1.0, 1.5)

    def __init__(self, camera_spec=None):
        self._camera_spec = camera_spec
        self.city = SimpleNamespace(
            roadway=shapely.box(-5, -6, 60, 6),
            footprints=[shapely.box(self.WALL_X, -3, 21, 6)],
            network=SimpleNamespace(shore_y=None),
        )
        noise_texture = np.random.default_rng(0).integers(60, 255, (8, 8, 3), np.uint8)
        textured_material = make_emissive_material(0.5, color_map=noise_texture, tile_m=8.0)
        body = MeshBuilder(Label.CAR)
        body.add_box((-2, 2), (-0.8, 0.8), (0.3, 1.0), Paint(make_emissive_material(0.9)))
        glass = Paint(Material("glass", roughness=0.0, transmission=0.9))
        body.add_quad((-1, 0, 1.0), (1, 0, 1.0), (1, 0, 1.8), (-1, 0, 1.8), glass)
        wheel = MeshBuilder(Label.CAR)
        wheel.add_tube([(0, -0.1, 0), (0, 0.1, 0)], 0.45, Paint(BLACK), caps=True)
        x, y = self.POLE
        instances = [
            Instance(make_box_mesh((-5, 60), (-6, 6), (-1, 0), Label.ROAD, textured_material)),
            Instance(make_box_mesh((-5, 60), (6, 12), (-1, 0.15), Label.SIDEWALK, make_emissive_material(0.5))),
            Instance(make_box_mesh((self.WALL_X, 21), (-3, 6), (0.01, 5), Label.BUILDING, textured_material)),
            Instance(make_box_mesh((-0.2, 0.2), (-0.2, 0.2), (0.01, 6), Label.POLE), create_transform(x, y)),
            Instance(body.build(), object_id=self.CAR, moves=True),
            Instance(wheel.build(), object_id=self.CAR, moves=True),
            Instance(self._build_limb(), object_id=self.LIMB, moves=True),
            Instance(
                make_box_mesh((-2, 2), (-0.8, 0.8), (0.1, 1.5), Label.CAR),
                create_transform(26, 2),
                object_id=self.HIDDEN_CAR,
            ),
        ]
        self.scene = Scene(tuple(instances), UNIFORM_DAYLIGHT)

    @staticmethod
    def _build_limb():
        builder = MeshBuilder(Label.PERSON)
        builder.add_tube(
            [(0, 0, z) for z in (0.1, 0.7, 1.3, 1.9)], 0.25, Paint(make_emissive_material(0.05)), sides=6, caps=True
        )
        mesh = builder.build()
        upper_weight = np.clip(mesh.positions[:, 2] / 1.9, 0, 1)
        joints = np.tile(np.array([0, 1], np.int32), (len(upper_weight), 1))
        return replace(mesh, skin=Skin(joints, np.column_stack([1 - upper_weight, upper_weight])))

    def get_state_at(self, time_s, camera=None):
        position, target = (4 * time_s, 0.013, 1.5), (20, 12 * time_s, 1)
        default_camera = make_camera(position, target, centre=(70.3, 52.6))
        if self._camera_spec:
            default_camera = Camera(
                self._camera_spec.width,
                self._camera_spec.height,
                self._camera_spec.intrinsics,
                default_camera.world_from_camera,
            )
        state = FrameState.at_rest(self.scene, camera or default_camera)
        car = create_transform(6 + time_s, -2 + 3 * time_s, heading=1.2 + 2 * time_s)
        state.world_from_mesh[self.BODY_INDEX] = car
        state.world_from_mesh[self.WHEEL_INDEX] = car @ create_transform(1, 0.95, 0.46) @ make_rotation("y", 5 * time_s)
        state.world_from_mesh[self.LIMB_INDEX] = create_transform(4.5, 1.8 - time_s)
        bones = np.array([np.eye(4), make_rotation("x", 0.2 - 2 * time_s)], np.float32)
        return replace(state, bones={self.LIMB_INDEX: bones})

    def get_camera_pose(self, time_s):
        return self.get_state_at(time_s).camera.world_from_camera

    def compute_velocities(self, time_s):
        return np.array([(0, 0, 0), (1, 3, 0), (0, -1, 0), (0, 0, 0)], float)

    def find_ego_lane(self, time_s):
        return shapely.box(0, self.LANE_Y[0], 100, self.LANE_Y[1])


def make_renderer(world, outputs=(), engine=None, **settings):
    recipe = Recipe(outputs=outputs, **settings)
    return Renderer(engine or open_engine("builtin", world.scene, recipe.quality), world, recipe, recipe.sequences[0])


def render_static_shot(instances, camera=None, outputs=(), **settings):
    return make_renderer(StaticWorld(instances, camera or make_camera()), outputs, **settings).render_shot(0)


def build_street_world(recipe, sequence):
    """A test double for `build_world`, for tests that need many sequences or every label, but no real city."""
    return Street(recipe.camera)
