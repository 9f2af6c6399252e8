"""What the appearance of a sequence's vehicles and people depends on."""

from typing import NamedTuple

from dataset_spec.scenery import RegionName, SeasonName


class ActorStyle(NamedTuple):
    city_seed: int = 0
    region: RegionName = "japan"
    season: SeasonName = "summer"
    is_raining: bool = False
    keeps_left: bool | None = None  # the driving side; None is the region's

    @property
    def is_right_hand_drive(self) -> bool:
        return self.region == "japan" if self.keeps_left is None else self.keeps_left


DEFAULT_STYLE = ActorStyle()
