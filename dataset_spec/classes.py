"""Semantic classes, with Cityscapes' label ids."""

from enum import IntEnum

import numpy as np


class Label(IntEnum):
    UNLABELED = 0
    STATIC = 4
    DYNAMIC = 5
    GROUND = 6
    ROAD = 7
    SIDEWALK = 8
    PARKING = 9
    BUILDING = 11
    WALL = 12
    FENCE = 13
    GUARD_RAIL = 14
    BRIDGE = 15
    POLE = 17
    TRAFFIC_LIGHT = 19
    TRAFFIC_SIGN = 20
    VEGETATION = 21
    TERRAIN = 22
    SKY = 23
    PERSON = 24
    RIDER = 25
    CAR = 26
    TRUCK = 27
    BUS = 28
    MOTORCYCLE = 32
    BICYCLE = 33

    @property
    def caption(self) -> str:
        """Cityscapes' name for it."""
        return self.name.lower().replace("_", " ")


# The classes whose members have instance ids.
THINGS = tuple(label for label in Label if label >= Label.PERSON)
# The classes that Cityscapes scores, with their ids for training. 16 is the train, which no city here has.
TRAIN_IDS: dict[int, int] = dict(
    zip(
        (7, 8, 11, 12, 13, 17, 19, 20, 21, 22, 23, 24, 25, 26, 27, 28, 32, 33),
        (*range(16), 17, 18),
        strict=True,
    )
)
# Cityscapes' palette, in sRGB.
COLOURS: dict[int, tuple[int, int, int]] = {
    Label.UNLABELED: (0, 0, 0),
    Label.STATIC: (0, 0, 0),
    Label.DYNAMIC: (111, 74, 0),
    Label.GROUND: (81, 0, 81),
    Label.ROAD: (128, 64, 128),
    Label.SIDEWALK: (244, 35, 232),
    Label.PARKING: (250, 170, 160),
    Label.BUILDING: (70, 70, 70),
    Label.WALL: (102, 102, 156),
    Label.FENCE: (190, 153, 153),
    Label.GUARD_RAIL: (180, 165, 180),
    Label.BRIDGE: (150, 100, 100),
    Label.POLE: (153, 153, 153),
    Label.TRAFFIC_LIGHT: (250, 170, 30),
    Label.TRAFFIC_SIGN: (220, 220, 0),
    Label.VEGETATION: (107, 142, 35),
    Label.TERRAIN: (152, 251, 152),
    Label.SKY: (70, 130, 180),
    Label.PERSON: (220, 20, 60),
    Label.RIDER: (255, 0, 0),
    Label.CAR: (0, 0, 142),
    Label.TRUCK: (0, 0, 70),
    Label.BUS: (0, 60, 100),
    Label.MOTORCYCLE: (0, 0, 230),
    Label.BICYCLE: (119, 11, 32),
}
PALETTE = np.array([COLOURS.get(label, (0, 0, 0)) for label in range(256)], np.uint8)
