"""The proportions of cars, sampled between archetypes. Longitudinal positions are distances from the front end."""

from dataclasses import dataclass, replace
from typing import Literal

import numpy as np

from dataset_spec.motion import ActorKind
from dataset_spec.scenery import RegionName
from pycontrol.world.actors.fleet import sample_weighted
from pycontrol.world.tracks import ACTOR_SIZES


@dataclass(frozen=True)
class CarDesign:
    size: tuple[float, float, float]  # length, width, height
    axles: tuple[float, float]
    wheel_radius: float
    deck: tuple[float, float, float, float]  # the body's height at the nose, the cowl, the last pillar and the tail
    cabin: tuple[float, float, float, float]  # base and top of the windscreen, roof end, base of the rear window
    pillars: tuple[float, ...]  # between side windows; the first two end the doors
    streamlining: float  # 0 is boxy and 1 is fully rounded
    front_style: Literal["slim", "wide", "bold", "plain"]
    tail_lamps: Literal["wide", "upright", "low"]
    spokes: int
    rear_pillar: float = 0.12  # its width beyond the cabin's corner
    chrome: bool = False
    has_cladding: bool = False  # black plastic round the arches and sills
    clearance: float = 0.17
    age: float = 0.0  # from 0, a current model, to 1, a model about 35 years old
    has_black_bumpers: bool = False
    has_privacy_glass: bool = False
    has_rain_guards: bool = False
    has_roof_rails: bool = False
    is_panel_van: bool = False  # no side windows behind the front doors
    has_bed: bool = False

    @property
    def has_boot(self) -> bool:
        return self.size[0] - self.cabin[3] > 0.4

    def to_body_x(self, from_nose: float) -> float:
        return self.size[0] / 2 - from_nose


# fmt: off
_ARCHETYPES: dict[ActorKind, tuple[CarDesign, ...]] = {
    "kei": (
        CarDesign((3.39, 1.47, 1.77), (0.52, 2.91), 0.28, (0.9, 1.02, 1.06, 1.05), (0.42, 0.95, 3.23, 3.34),
               (1.83, 2.66), 0.1, "wide", "upright", 7, 0.08),
        CarDesign((3.39, 1.47, 1.64), (0.55, 2.91), 0.28, (0.8, 0.97, 1.05, 1.03), (0.42, 1.12, 3.15, 3.33),
               (1.88, 2.7), 0.35, "slim", "upright", 8, 0.14),
        CarDesign((3.39, 1.47, 1.75), (0.52, 2.9), 0.285, (0.92, 1.02, 1.05, 1.04), (0.45, 1.0, 3.22, 3.34),
               (1.85, 2.68), 0.15, "bold", "upright", 5, 0.06, chrome=True),
        CarDesign((3.39, 1.47, 1.51), (0.57, 2.9), 0.275, (0.74, 0.92, 1.0, 0.97), (0.58, 1.25, 3.0, 3.3),
               (1.95, 2.72), 0.5, "plain", "wide", 6, 0.16),
    ),
    "hatchback": (
        CarDesign((4.0, 1.69, 1.52), (0.82, 3.35), 0.305, (0.7, 0.95, 1.06, 1.02), (0.72, 1.72, 3.52, 3.9),
               (2.28, 3.12), 0.85, "slim", "wide", 5, 0.14),
        CarDesign((4.05, 1.69, 1.46), (0.82, 3.4), 0.305, (0.66, 0.93, 1.04, 1.0), (0.85, 1.78, 3.5, 3.95),
               (2.36, 3.2), 1.0, "wide", "upright", 8, 0.2),
        CarDesign((4.09, 1.715, 1.59), (0.84, 3.38), 0.335, (0.86, 1.04, 1.14, 1.1), (0.98, 1.7, 3.62, 3.99),
               (2.35, 3.17), 0.6, "wide", "wide", 5, 0.18, has_cladding=True, clearance=0.22),
        CarDesign((3.75, 1.63, 1.41), (0.72, 3.16), 0.28, (0.68, 0.88, 0.92, 0.9), (0.88, 1.52, 3.25, 3.66),
               (2.2, 2.98), 0.3, "plain", "wide", 0, 0.16),
        CarDesign((3.6, 1.64, 1.5), (0.7, 3.05), 0.285, (0.72, 0.95, 1.02, 0.98), (0.6, 1.38, 3.15, 3.52),
               (2.05, 2.8), 0.8, "slim", "upright", 0, 0.18),
    ),
    "sedan": (
        CarDesign((4.5, 1.75, 1.44), (0.93, 3.58), 0.32, (0.68, 0.93, 1.02, 1.02), (1.02, 1.88, 3.32, 4.06),
               (2.52, 3.36), 0.9, "slim", "wide", 5, 0.06),
        CarDesign((4.59, 1.775, 1.45), (0.86, 3.6), 0.33, (0.74, 0.94, 1.0, 1.0), (1.15, 1.92, 3.4, 4.06),
               (2.58, 3.4), 0.7, "bold", "wide", 10, 0.08, chrome=True),
        CarDesign((4.55, 1.76, 1.47), (0.95, 3.65), 0.315, (0.64, 0.92, 1.06, 1.06), (0.88, 1.88, 3.5, 4.38),
               (2.55, 3.42), 1.0, "wide", "wide", 5, 0.08),
        CarDesign((4.5, 1.7, 1.4), (0.82, 3.48), 0.3, (0.73, 0.89, 0.93, 0.94), (1.22, 1.85, 3.28, 3.78),
               (2.5, 3.25), 0.15, "plain", "wide", 0, 0.1),
    ),
    "minivan": (
        CarDesign((4.69, 1.725, 1.85), (0.9, 3.75), 0.32, (0.93, 1.07, 1.12, 1.1), (0.68, 1.58, 4.46, 4.63),
               (2.3, 3.45), 0.35, "bold", "upright", 10, 0.06, chrome=True),
        CarDesign((4.27, 1.695, 1.7), (0.83, 3.57), 0.305, (0.8, 1.0, 1.1, 1.06), (0.7, 1.62, 3.98, 4.2),
               (2.25, 3.25), 0.6, "slim", "upright", 7, 0.12),
        CarDesign((4.69, 1.695, 1.94), (1.1, 3.67), 0.335, (1.04, 1.16, 1.2, 1.2), (0.18, 0.78, 4.53, 4.64),
               (1.66, 2.95), 0.1, "plain", "low", 0, 0.1, clearance=0.24),
    ),
    "estate": (
        CarDesign((4.7, 1.8, 1.48), (0.92, 3.66), 0.32, (0.7, 0.95, 1.02, 1.0), (1.1, 1.92, 4.2, 4.6),
               (2.58, 3.45), 0.8, "wide", "wide", 5, 0.12),
        CarDesign((4.7, 1.74, 1.45), (0.86, 3.58), 0.305, (0.75, 0.9, 0.93, 0.93), (1.25, 1.85, 4.4, 4.62),
               (2.52, 3.38), 0.15, "plain", "upright", 0, 0.06),
        CarDesign((4.5, 1.78, 1.48), (0.9, 3.55), 0.315, (0.68, 0.95, 1.04, 1.0), (0.92, 1.8, 3.98, 4.42),
               (2.45, 3.3), 0.95, "slim", "upright", 7, 0.14),
    ),
    "suv": (
        CarDesign((4.7, 1.88, 1.72), (0.92, 3.68), 0.37, (0.96, 1.13, 1.2, 1.17), (1.1, 1.8, 4.25, 4.6),
               (2.52, 3.45), 0.5, "bold", "wide", 5, 0.16, has_cladding=True, clearance=0.25),
        CarDesign((4.35, 1.81, 1.62), (0.88, 3.52), 0.345, (0.86, 1.07, 1.18, 1.13), (0.98, 1.75, 3.8, 4.25),
               (2.42, 3.28), 0.9, "wide", "wide", 5, 0.2, has_cladding=True, clearance=0.23),
        CarDesign((4.75, 1.88, 1.82), (0.85, 3.7), 0.385, (1.05, 1.18, 1.2, 1.2), (1.18, 1.68, 4.52, 4.68),
               (2.48, 3.42), 0.15, "bold", "upright", 6, 0.08, chrome=True, clearance=0.28),
    ),
    "van": (
        CarDesign((4.98, 1.9, 2.0), (0.9, 3.98), 0.34, (0.98, 1.2, 1.24, 1.24), (0.7, 1.5, 4.82, 4.93),
               (2.2, 3.5), 0.3, "plain", "low", 0, 0.1, clearance=0.22),
        CarDesign((4.98, 1.91, 2.42), (0.92, 4.05), 0.345, (1.02, 1.3, 1.34, 1.34), (0.62, 1.65, 4.84, 4.94),
               (2.1, 3.5), 0.35, "wide", "upright", 0, 0.1, clearance=0.25),
        CarDesign((4.4, 1.78, 1.83), (0.86, 3.62), 0.315, (0.84, 1.06, 1.12, 1.12), (0.78, 1.62, 4.24, 4.35),
               (2.3, 3.3), 0.55, "slim", "upright", 0, 0.1, clearance=0.2),
    ),
    "pickup": (
        CarDesign((5.28, 1.9, 1.85), (0.95, 4.1), 0.39, (1.1, 1.25, 1.28, 1.28), (1.2, 1.8, 3.5, 3.65),
               (2.5, 3.3), 0.25, "bold", "upright", 6, 0.06, chrome=True, clearance=0.3),
        CarDesign((5.15, 1.82, 1.74), (0.9, 3.95), 0.365, (0.96, 1.15, 1.2, 1.2), (1.12, 1.8, 3.35, 3.52),
               (2.45, 3.2), 0.5, "wide", "upright", 5, 0.06, clearance=0.28),
    ),
    "taxi": (
        CarDesign((4.39, 1.69, 1.74), (0.8, 3.55), 0.315, (0.84, 1.0, 1.04, 1.02), (0.95, 1.62, 4.02, 4.31),
               (2.28, 3.22), 0.4, "bold", "upright", 8, 0.2, has_cladding=True),
        CarDesign((4.39, 1.69, 1.51), (0.76, 3.4), 0.31, (0.78, 0.92, 0.95, 0.95), (1.1, 1.7, 3.3, 3.72),
               (2.36, 3.18), 0.2, "plain", "wide", 0, 0.1, chrome=True),
    ),
}
# fmt: on
_BLENDED_FIELDS = (
    "size",
    "axles",
    "wheel_radius",
    "deck",
    "cabin",
    "pillars",
    "streamlining",
    "rear_pillar",
    "clearance",
)


def sample_design(kind: ActorKind, rng: np.random.Generator, region: RegionName) -> CarDesign:
    """Interpolate two archetypes of `kind`, perturb the proportions, and sample the trim for the model's age."""
    archetypes = _ARCHETYPES["sedan" if kind == "taxi" and region != "japan" else kind]
    first, second = (archetypes[index] for index in rng.permutation(len(archetypes))[:2])
    weight = rng.uniform(0, 0.45)
    blended = {
        name: (1 - weight) * np.array(getattr(first, name)) + weight * np.array(getattr(second, name))
        for name in _BLENDED_FIELDS
    }
    # A low body with square corners is an old one.
    age = float(np.clip(rng.uniform(-0.15, 0.65) + 0.45 * (first.front_style == "plain"), 0, 1))
    max_size = np.array(ACTOR_SIZES[kind]) - (0.005, 0.005, 0.02)
    size = blended["size"] * rng.uniform((0.95, 0.98, 0.97), (1.04, 1.04, 1.04))
    size = np.minimum(size, max_size * rng.uniform(0.99, 1.0, 3))
    length_scale, _, height_scale = size / blended["size"]
    blended["size"] = size
    blended["axles"] = length_scale * (blended["axles"] + rng.uniform(-0.03, 0.03, 2))
    blended["cabin"] = length_scale * (
        blended["cabin"] + rng.uniform((-0.06, -0.07, -0.08, -0.02), (0.06, 0.07, 0.02, 0))
    )
    blended["pillars"] = length_scale * (blended["pillars"] + rng.uniform(-0.05, 0.05))
    blended["deck"] = height_scale * (blended["deck"] + rng.uniform(-0.015, 0.015, 4) + 0.04 * (0.4 - age))
    blended["wheel_radius"] *= height_scale * rng.uniform(0.98, 1.04) * (1 - 0.05 * age)
    blended["streamlining"] = np.clip(blended["streamlining"] + rng.uniform(-0.15, 0.2), 0.05, 1)
    blended["rear_pillar"] *= rng.uniform(0.7, 1.4)
    fields = {name: tuple(value.tolist()) if value.ndim else float(value) for name, value in blended.items()}
    design = replace(first, **fields, age=age, has_bed=kind == "pickup")  # type: ignore[arg-type]
    return _sample_trim(design, kind, rng, region)


def _sample_trim(design: CarDesign, kind: ActorKind, rng: np.random.Generator, region: RegionName) -> CarDesign:
    def sample_flag(probability: float) -> bool:
        return rng.random() < probability

    is_van, age = kind == "van", design.age
    privacy_probability = {"japan": 0.9, "europe": 0.55 - 0.6 * age, "usa": 0.8}[region]
    has_steel_wheels = sample_flag(0.8 if is_van else 0.1 + 0.5 * age)
    return replace(
        design,
        front_style=sample_weighted(rng, {"slim": 1, "wide": 1, "bold": 0.5, "plain": age, design.front_style: 3}),
        tail_lamps="upright" if kind == "hatchback" and sample_flag(0.3) else design.tail_lamps,
        spokes=0 if has_steel_wheels else sample_weighted(rng, {5: 5, 6: 2, 7: 2, 8: 1, 10: 2, 14: 1}),
        chrome=sample_flag(0.6 if design.chrome else 0.0 if is_van else 0.15),
        has_cladding=sample_flag(0.85 if design.has_cladding else 0.05),
        has_black_bumpers=sample_flag(0.7 if is_van else 0.7 if age > 0.6 else 0.04),
        has_privacy_glass=kind != "taxi" and not design.has_boot and sample_flag(privacy_probability),
        has_rain_guards=region == "japan" and kind not in ("taxi", "van") and sample_flag(0.75),
        has_roof_rails=kind in ("estate", "suv") and sample_flag(0.7),
        is_panel_van=is_van and sample_flag(0.85),
    )
