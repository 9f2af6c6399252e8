"""The recipe's keys for everything that moves: the camera's trajectory, ambient traffic and placed actors."""

from collections.abc import Sequence
from itertools import pairwise
from math import dist, hypot
from typing import Annotated, Any, Literal, Self

from pydantic import AfterValidator, BeforeValidator, Field, model_validator

from dataset_spec.model import InputFile, Model

MAX_COORDINATE_M = 20_000
MAX_TIME_S = 3600
MAX_KEYFRAMES = 10_000
MAX_PLACED_ACTORS = 200

ActorKind = Literal[
    "kei",
    "hatchback",
    "sedan",
    "estate",
    "suv",
    "minivan",
    "van",
    "pickup",
    "taxi",
    "truck",
    "bus",
    "double_decker",
    "bicycle",
    "scooter",
    "pedestrian",
]
Animation = Literal["stand", "walk", "jump"]
TrajectoryKind = Literal["drive", "walk", "orbit", "follow", "stills", "keyframes", "file"]

Coordinate = Annotated[float, Field(ge=-MAX_COORDINATE_M, le=MAX_COORDINATE_M)]
Point2 = tuple[Coordinate, Coordinate]
Point3 = tuple[Coordinate, Coordinate, Coordinate]
Degrees = Annotated[float, Field(ge=-3600, le=3600)]
Pitch = Annotated[float, Field(ge=-90, le=90)]
MountOffset = Annotated[float, Field(ge=-100, le=100)]
MountHeight = Annotated[float, Field(gt=0, le=500)]
Time = Annotated[float, Field(ge=0, le=MAX_TIME_S)]
VehicleDensity = Annotated[float, Field(ge=0, le=2)]
RiderDensity = Annotated[float, Field(ge=0, le=10)]
PedestrianDensity = Annotated[float, Field(ge=0, le=3)]
Channel = Annotated[int, Field(ge=0, le=255)]


class Keyframe(Model):
    """Where the camera is at one time. It faces `look_at`, or else has the three angles."""

    time_s: Time
    position: Point3
    look_at: Point3 | None = None
    yaw_deg: Degrees | None = None
    """Anticlockwise from east."""
    pitch_deg: Pitch = 0.0
    """Positive looks up."""
    roll_deg: Degrees = Field(default=0.0)
    """Positive lowers the camera's right side."""

    @model_validator(mode="after")
    def _validate_orientation(self) -> Self:
        if self.look_at is None and self.yaw_deg is None:
            raise ValueError("add look_at or yaw_deg, to say where the camera faces")
        if self.look_at is not None and (self.yaw_deg is not None or self.pitch_deg):
            raise ValueError("give either look_at or yaw_deg and pitch_deg, not both")
        if self.look_at is not None and dist(self.look_at, self.position) < 1e-6:
            raise ValueError("look_at is the camera's own position; move it to the thing to look at")
        return self


class Mount(Model):
    """The camera's pose on whatever carries it. The angles apply to every kind of trajectory."""

    forward_m: MountOffset | None = None
    """From the carrier's centre."""
    left_m: MountOffset = 0.0
    height_m: MountHeight | None = None
    """Above the ground."""
    yaw_deg: Degrees = Field(default=0.0)
    """Positive turns left."""
    pitch_deg: Pitch = 0.0
    """Positive looks up."""
    roll_deg: Degrees = Field(default=0.0)
    """Positive lowers the camera's right side."""


class Orbit(Model):
    centre: Point3 | None = None
    """The point looked at; by default the main junction."""
    radius_m: float = Field(default=10.0, ge=0.1, le=5000)
    height_m: float = Field(default=7.0, ge=-500, le=5000)
    """Above the centre."""
    period_s: float = Field(default=40.0, ge=1, le=100_000)
    start_deg: Degrees = Field(default=0.0)
    """Where the camera starts, anticlockwise from east of the centre."""
    clockwise: bool = False


class TrajectorySpec(Model):
    """How the camera moves. `kind` may be left out where `keyframes`, `file`, `orbit` or `follow` implies it."""

    kind: TrajectoryKind = "drive"
    keyframes: tuple[Keyframe, ...] | None = Field(default=None, min_length=1, max_length=MAX_KEYFRAMES)
    file: InputFile | None = None
    """Poses as TUM, KITTI odometry, or CSV with a header."""
    origin: Literal["street", "world"] = "street"
    """Move the file's first pose onto a street, or take its poses as world coordinates."""
    axes: Literal["optical", "body", "opengl"] = "optical"
    """The file's camera looks along +z with y down, +x with z up, or -z with y up."""
    orbit: Orbit | None = None
    follow: str | None = None
    """The name of a placed actor; by default a car in traffic."""
    mount: Mount = Mount()
    speed_m_s: float | None = Field(default=None, ge=0.3, le=30)
    """The top speed of a drive, walk or followed car."""
    body_pitch: float = Field(default=0.0, ge=0, le=10)
    """Dipping under braking; 1 is a family car."""
    shake_deg: float = Field(default=0.0, ge=0, le=10)
    """The standard deviation of camera shake."""
    allow_collisions: bool = False
    """Only warn about a path that enters a building, the ground, a tree or another obstacle."""

    @model_validator(mode="before")
    @classmethod
    def _infer_kind(cls, data: Any) -> Any:
        if not isinstance(data, dict):
            return data
        implied_kinds = [key for key in ("keyframes", "file", "orbit", "follow") if data.get(key) is not None]
        if len(implied_kinds) > 1:
            raise ValueError(f"keep only one of {' and '.join(implied_kinds)}")
        if implied_kinds and data.get("kind", "drive") not in (implied_kinds[0], "drive"):
            raise ValueError(f"kind is {data['kind']}, but {implied_kinds[0]} is given; remove one of them")
        return {**data, "kind": implied_kinds[0]} if implied_kinds else data

    @model_validator(mode="after")
    def _validate_kind_options(self) -> Self:
        if self.kind in ("keyframes", "file") and getattr(self, self.kind) is None:
            raise ValueError(f"write it as {{{self.kind}: ...}}")
        if self.kind != "file" and (self.origin, self.axes) != ("street", "optical"):
            raise ValueError("origin and axes describe a pose file; add file, or remove them")
        if self.speed_m_s is not None and not self.is_traffic_driven:
            raise ValueError("this trajectory has its own timing; remove speed_m_s")
        if self.kind == "walk" and (self.speed_m_s or 0) > 3:
            raise ValueError("speed_m_s of a walk is at most 3")
        if self.kind == "stills" and self.body_pitch:
            raise ValueError("the car of stills does not brake; remove body_pitch")
        has_offset = (self.mount.forward_m, self.mount.left_m, self.mount.height_m) != (None, 0.0, None)
        if has_offset and self.has_absolute_position:
            raise ValueError("this trajectory gives the camera's position itself; keep only the angles in mount")
        _require_increasing_times(self.keyframes or (), "keyframes")
        return self

    @property
    def has_absolute_position(self) -> bool:
        return self.kind in ("keyframes", "orbit") or self.origin == "world"

    @property
    def needs_streets(self) -> bool:
        starts_on_street = self.kind == "file" and self.origin == "street"
        orbits_junction = self.kind == "orbit" and not (self.orbit and self.orbit.centre)
        return self.is_traffic_driven or self.kind == "stills" or starts_on_street or orbits_junction

    @property
    def is_traffic_driven(self) -> bool:
        """Whether the traffic simulation determines the camera's path."""
        return self.kind in ("drive", "walk", "follow") and self.follow is None


Trajectory = Annotated[
    TrajectorySpec,
    BeforeValidator(
        lambda value: {"kind": value} if isinstance(value, str) else value,
        json_schema_input_type=Literal["drive", "walk", "orbit", "follow", "stills"] | TrajectorySpec,
    ),
]


class TrafficSpec(Model):
    """Ambient traffic, as multiples of what is usual for the city. Zero leaves the streets to placed actors."""

    vehicles: VehicleDensity = 1.0
    pedestrians: PedestrianDensity = 1.0
    riders: RiderDensity = 1.0
    """Bicycles and scooters, as a multiple of their usual number at this density of `vehicles`."""


class Waypoint(Model):
    time_s: Time
    position: Point2
    animation: Animation | None = None
    """Until the next waypoint; by default it suits the motion."""


class ActorSpec(Model):
    """A vehicle or a person, placed at `position` or moving through the waypoints of `path`."""

    kind: ActorKind
    name: str | None = Field(default=None, min_length=1, max_length=100)
    """For `follow` to refer to."""
    position: Point2 | None = None
    """Of the ground under its centre, at time 0."""
    heading_deg: Degrees | None = None
    """Anticlockwise from east; by default along the nearest lane."""
    speed_m_s: float | None = Field(default=None, ge=0, le=40)
    """Straight ahead from `position`."""
    path: tuple[Waypoint, ...] | None = Field(default=None, min_length=2, max_length=MAX_KEYFRAMES)
    animation: Animation | None = None
    """Of a pedestrian; by default it suits the motion."""
    color: tuple[Channel, Channel, Channel] | None = None
    """sRGB, of the paint or the clothes."""
    seed: int | None = Field(default=None, ge=0, lt=2**32)
    """Selects the model's appearance."""

    @model_validator(mode="after")
    def _validate_motion(self) -> Self:
        if (self.position is None) == (self.path is None):
            raise ValueError("give either position or path")
        if self.path is not None and self.speed_m_s is not None:
            raise ValueError("a path's times set the speed; remove speed_m_s")
        path = self.path or ()
        if self.kind != "pedestrian" and (self.animation or any(point.animation for point in path)):
            raise ValueError("only a pedestrian has an animation; remove it")
        if self.path is None and self.speed_m_s is not None:
            _require_matching_animation(self.animation, self.speed_m_s, "with this speed_m_s")
        _require_increasing_times(path, "path")
        max_speed = 8 if self.kind == "pedestrian" else 40
        for start, end in pairwise(path):
            distance = hypot(end.position[0] - start.position[0], end.position[1] - start.position[1])
            speed, interval_description = (
                distance / (end.time_s - start.time_s),
                f"from {start.time_s:g} s to {end.time_s:g} s",
            )
            if speed > max_speed:
                raise ValueError(
                    f"the path takes {speed:.3g} m/s {interval_description}; "
                    f"allow more time, for at most {max_speed} m/s"
                )
            _require_matching_animation(start.animation or self.animation, speed, interval_description)
        if (self.speed_m_s or 0) > max_speed:
            raise ValueError(f"speed_m_s of a {self.kind} is at most {max_speed}")
        return self


def _require_unique_names(actors: tuple[ActorSpec, ...]) -> tuple[ActorSpec, ...]:
    names = [actor.name for actor in actors if actor.name]
    if duplicates := sorted({name for name in names if names.count(name) > 1}):
        raise ValueError(f"two actors are named {duplicates[0]!r}; rename one")
    return actors


Actors = Annotated[tuple[ActorSpec, ...], Field(max_length=MAX_PLACED_ACTORS), AfterValidator(_require_unique_names)]


def _require_increasing_times(points: Sequence[Keyframe | Waypoint], key: str) -> None:
    for index, (earlier, later) in enumerate(pairwise(points), start=1):
        if later.time_s < earlier.time_s + 1e-3:
            raise ValueError(f"{key}.{index}.time_s must be at least 1 ms after {earlier.time_s:g}; list them in order")


def _require_matching_animation(animation: Animation | None, speed: float, interval_description: str) -> None:
    if (animation == "stand" and speed > 0) or (animation == "walk" and speed == 0):
        raise ValueError(
            f"feet would slide: the actor cannot {animation} {interval_description}; change or remove the animation"
        )
