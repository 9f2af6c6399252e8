"""The road signs of each region, as data. Boxes and points are percentages of the plate, from its top left."""

from typing import Literal, NamedTuple

from dataset_spec.scenery import RegionName
from pycontrol.world.city.materials.drawing import WHITE, Box, SrgbColor, parse_srgb_colors

Shape = Literal["circle", "rectangle", "triangle", "inverted triangle", "diamond", "octagon", "arrow"]
RED, BLUE, YELLOW, BLACK, GREEN, BROWN, ORANGE, LIME = parse_srgb_colors(
    "c01820 14509c e8bc18 181818 0c6440 60341c e87014 c8dc28"
)
# Each pictogram is a stroke width and polylines.
PICTOGRAMS: dict[str, tuple[int, tuple[tuple[int, ...], ...]]] = {
    "up": (15, ((50, 92, 50, 12), (22, 42, 50, 10, 78, 42))),
    "right": (15, ((8, 50, 88, 50), (60, 22, 90, 50, 60, 78))),
    "left": (15, ((92, 50, 12, 50), (40, 22, 10, 50, 40, 78))),
    "keep right": (15, ((18, 18, 80, 80), (40, 82, 82, 82, 82, 40))),
    "turn": (14, ((28, 92, 28, 55, 42, 38, 86, 38), (64, 14, 90, 38, 64, 62))),
    "bend": (15, ((38, 94, 38, 55, 46, 36, 72, 12),)),
    "cross": (16, ((50, 8, 50, 92), (12, 50, 88, 50))),
    "walker": (12, ((54, 9, 54, 12), (51, 30, 47, 58, 28, 94), (47, 58, 70, 94), (26, 54, 51, 31, 76, 50))),
    "bicycle": (7, (
        (22, 68, 38, 38, 68, 38, 48, 68, 22, 68), (78, 68, 64, 24, 54, 24),
        (4, 68, 12, 52, 32, 52, 40, 68, 32, 84, 12, 84, 4, 68),
        (60, 68, 68, 52, 88, 52, 96, 68, 88, 84, 68, 84, 60, 68),
    )),
    "slash": (12, ((14, 14, 86, 86),)),
    "saltire": (12, ((14, 14, 86, 86), (86, 14, 14, 86))),
    "chevron": (24, ((30, 12, 70, 50, 30, 88),)),
    "bar": (100, ((-50, 50, 150, 50),)),
}  # fmt: skip


class Legend(NamedTuple):
    content: str  # a key of `PICTOGRAMS`, or else text
    color: SrgbColor
    box: Box


class SignDesign(NamedTuple):
    shape: Shape
    size_m: tuple[float, float]
    background: SrgbColor
    border: SrgbColor
    border_m: float
    legends: tuple[Legend, ...]


def _stack_lines(text: str, color: SrgbColor, left: int = 10, right: int = 90) -> tuple[Legend, ...]:
    """Equally tall lines from `text`, which separates them by a slash."""
    lines = text.split("/")
    step = 86 // len(lines)
    return tuple(
        Legend(line, color, (left, 8 + step * index, right, 6 + step * (index + 1))) for index, line in enumerate(lines)
    )


def _create_plate(size_m: tuple[float, float], background: SrgbColor, color: SrgbColor, text: str) -> SignDesign:
    return SignDesign("rectangle", size_m, background, color, 0.015, _stack_lines(text, color))


def _create_prohibition(content: str, color: SrgbColor = BLACK, background: SrgbColor = WHITE) -> SignDesign:
    box = (10, 10, 90, 90) if color == RED else (23, 25, 77, 75)
    return SignDesign("circle", (0.68, 0.68), background, RED, 0.08, (Legend(content, color, box),))


def _create_instruction(content: str) -> SignDesign:
    return SignDesign("circle", (0.66, 0.66), BLUE, WHITE, 0.015, (Legend(content, WHITE, (19, 19, 81, 81)),))


def _create_information(content: str) -> SignDesign:
    return SignDesign("rectangle", (0.66, 0.66), BLUE, WHITE, 0.02, (Legend(content, WHITE, (14, 12, 86, 88)),))


def _create_triangle(content: str) -> SignDesign:
    return SignDesign("triangle", (0.9, 0.8), WHITE, RED, 0.075, (Legend(content, BLACK, (34, 42, 66, 86)),))


def _create_diamond(content: str, background: SrgbColor = YELLOW, size_m: float = 1.0) -> SignDesign:
    return SignDesign(
        "diamond", (size_m, size_m), background, BLACK, 0.015, (Legend(content, BLACK, (28, 28, 72, 72)),)
    )


def _create_board(background: SrgbColor, color: SrgbColor, text: str, size_m: tuple[float, float]) -> SignDesign:
    arrows = _stack_lines("up/left/right", color, 7, 22)
    return SignDesign("rectangle", size_m, background, color, 0.03, (*arrows, *_stack_lines(text, color, 27, 94)))


def _create_pointer(background: SrgbColor, color: SrgbColor, text: str) -> SignDesign:
    return SignDesign("arrow", (1.05, 0.34), background, color, 0.015, (Legend(text, color, (6, 16, 82, 84)),))


_NO_ENTRY = SignDesign("circle", (0.68, 0.68), RED, WHITE, 0.012, (Legend("bar", WHITE, (14, 40, 86, 60)),))
_STOP = SignDesign("octagon", (0.78, 0.78), RED, WHITE, 0.022, (Legend("STOP", WHITE, (9, 30, 91, 70)),))
_VIENNA_SIGNS = {
    "no parking": _create_prohibition("slash", RED, BLUE),
    "no stopping": _create_prohibition("saltire", RED, BLUE),
    "no entry": _NO_ENTRY,
    "ahead only": _create_instruction("up"),
    "turn only": _create_instruction("turn"),
    "cycle path": _create_instruction("bicycle"),
    "footpath": _create_instruction("walker"),
    "crossing": _create_information("walker"),
    "one way": _create_information("up"),
}
# A name that begins with "plate" is mounted below another sign, and one that begins with "board" on an arm.
SIGNS: dict[RegionName, dict[str, SignDesign]] = {
    "japan": {
        **_VIENNA_SIGNS,
        **{limit: _create_prohibition(limit, BLUE) for limit in ("30", "40", "50")},
        "stop": SignDesign(
            "inverted triangle", (0.8, 0.7), RED, WHITE, 0.025,
            (Legend("止まれ", WHITE, (21, 11, 79, 35)), Legend("STOP", WHITE, (34, 37, 66, 49))),
        ),
        "school": _create_diamond("walker", size_m=0.8),
        "bend ahead": _create_diamond("bend", size_m=0.8),
        "crossroads": _create_diamond("cross", size_m=0.8),
        "bus stop": SignDesign(
            "circle", (0.54, 0.54), WHITE, BLUE, 0.04,
            (Legend("市営バス", RED, (24, 20, 76, 38)), Legend("公園前", BLACK, (14, 42, 86, 68))),
        ),
        "parking": _create_plate((0.6, 0.6), YELLOW, BLACK, "P 空/20分 200円"),
        "plate 0": _create_plate((0.6, 0.2), WHITE, BLACK, "8-20"),
        "plate 1": _create_plate((0.6, 0.3), WHITE, BLACK, "自転車を除く/ここから"),
        "plate 2": _create_plate((0.6, 0.2), WHITE, BLUE, "通学路"),
        **{
            f"street name {index}": _create_plate((1.2, 0.4), WHITE, BLUE, name)
            for index, name in enumerate(("本町二丁目", "市役所前", "栄町", "中央三丁目"))
        },
        "board 0": _create_board(BLUE, WHITE, "本町 Honcho/港南 Konan/北山 Kitayama", (2.8, 2.0)),
        "board 1": _create_board(BLUE, WHITE, "市役所 2km/中央駅 1km/緑ヶ丘 5km", (2.4, 1.8)),
    },
    "europe": {
        **_VIENNA_SIGNS,
        **{limit: _create_prohibition(limit) for limit in ("30", "40", "50")},
        "stop": _STOP,
        "give way": SignDesign("inverted triangle", (0.9, 0.8), WHITE, RED, 0.08, ()),
        "priority road": SignDesign("diamond", (0.8, 0.8), YELLOW, WHITE, 0.1, ()),
        "keep right": _create_instruction("keep right"),
        "school": _create_triangle("walker"),
        "bend ahead": _create_triangle("bend"),
        "crossroads": _create_triangle("saltire"),
        "danger": _create_triangle("!"),
        "no cycling": _create_prohibition("bicycle"),
        "parking": _create_information("P"),
        "bus stop": SignDesign("circle", (0.5, 0.5), YELLOW, GREEN, 0.05, (Legend("H", GREEN, (25, 20, 75, 80)),)),
        "zone": _create_plate((0.65, 0.85), WHITE, BLACK, "ZONE/30/bicycle"),
        "diversion": _create_plate((0.8, 0.6), YELLOW, BLACK, "U 12/right"),
        "car park": _create_plate((0.8, 1.1), BLUE, WHITE, "P/Centre/240 spaces/left"),
        "bus lane": _create_plate((0.8, 0.95), BLUE, WHITE, "BUS/bicycle/Mon - Sat"),
        "cycle route": _create_plate((0.6, 0.4), BLUE, WHITE, "bicycle/Station 2"),
        "pedestrian zone": _create_plate((0.7, 1.15), WHITE, BLACK, "Pedestrian/ZONE/walker/Except for/loading"),
        "local directions": _create_board(WHITE, BLACK, "Market/Library/Station", (1.0, 0.85)),
        "tourist directions": _create_board(BROWN, WHITE, "Castle/Gardens/Theatre", (1.0, 0.7)),
        "primary route": _create_board(GREEN, YELLOW, "A 10/A 603/M 11", (0.95, 0.9)),
        "footpath directions": _create_board(BLACK, WHITE, "Town hall/Market/River", (0.85, 0.55)),
        "road work": _create_plate((0.95, 0.7), RED, WHITE, "ROAD/WORKS/AHEAD"),
        "event": _create_plate((0.75, 0.95), YELLOW, BLACK, "Road closed/Sunday/8 - 14 h/left"),
        "timetable": _create_plate((0.42, 0.6), WHITE, RED, "BUS/3 7 12/Centre"),
        "plate 3": _create_plate((0.32, 0.4), YELLOW, BLACK, "No/loading/8 - 18"),
        "plate 4": _create_plate((0.34, 0.45), WHITE, BLACK, "Permit/holders/only"),
        "plate 5": _create_plate((0.45, 0.3), BLUE, WHITE, "Except/cycles"),
        "plate 0": _create_plate((0.6, 0.33), WHITE, BLACK, "8 - 18 h/max. 2 h"),
        "plate 1": _create_plate((0.6, 0.26), WHITE, BLACK, "100 m"),
        "plate 2": _create_plate((0.6, 0.42), WHITE, BLACK, "bicycle/7 - 19 h"),
        "street name 0": _create_pointer(WHITE, BLACK, "Centrum"),
        "street name 1": _create_pointer(YELLOW, BLACK, "Altdorf 4"),
        "street name 2": _create_pointer(BLUE, WHITE, "Station"),
        "street name 3": _create_pointer(BROWN, WHITE, "Museum"),
        "board 0": _create_board(YELLOW, BLACK, "Neustadt 12/Lindau 7/Hafen", (1.7, 1.3)),
        "board 1": _create_board(WHITE, BLACK, "City centre/Hospital/Ring road", (1.6, 1.3)),
        "board 2": _create_board(BLUE, WHITE, "A 14 Nord/Aeroport/Centre", (1.8, 1.4)),
        "board 3": _create_board(GREEN, WHITE, "Porto 21/Milford 8/Bergen 35", (1.7, 1.2)),
    },
    "usa": {
        **{
            km_h: _create_plate((0.62, 0.78), WHITE, BLACK, f"SPEED/LIMIT/{mph}")
            for km_h, mph in (("30", 20), ("40", 25), ("50", 30))
        },
        "stop": _STOP,
        "no entry": _NO_ENTRY,
        "give way": SignDesign("inverted triangle", (0.9, 0.8), WHITE, RED, 0.13, (
            Legend("YIELD", RED, (33, 22, 67, 38)),
        )),
        "no parking": _create_plate((0.46, 0.62), WHITE, RED, "NO/PARKING/ANY/TIME"),
        "no stopping": _create_plate((0.46, 0.62), RED, WHITE, "TOW-AWAY/NO/STOPPING"),
        "parking": _create_plate((0.46, 0.62), WHITE, GREEN, "2 HOUR/PARKING/8AM-6PM"),
        "one way": _create_plate((0.62, 0.76), WHITE, BLACK, "ONE/WAY/right"),
        "turn only": _create_plate((0.72, 0.85), WHITE, BLACK, "turn/ONLY"),
        "keep right": _create_plate((0.6, 0.76), WHITE, BLACK, "KEEP/RIGHT/keep right"),
        "cycle path": _create_plate((0.72, 0.6), BLACK, WHITE, "bicycle/BIKE LANE"),
        "crossing": _create_diamond("walker"),
        "school": _create_diamond("walker", LIME),
        "bend ahead": _create_diamond("turn"),
        "crossroads": _create_diamond("cross"),
        "road work": SignDesign("diamond", (1.05, 1.05), ORANGE, BLACK, 0.015, (
            Legend("ROAD", BLACK, (25, 30, 75, 49)), Legend("WORK", BLACK, (25, 51, 75, 70)),
        )),
        "sharp bend": _create_plate((0.6, 0.76), YELLOW, BLACK, "chevron"),
        "hospital": _create_information("H"),
        "bus stop": _create_plate((0.46, 0.62), BLUE, WHITE, "BUS/STOP/14 22"),
        "plate 0": _create_plate((0.6, 0.3), YELLOW, BLACK, "AHEAD"),
        "plate 1": _create_plate((0.46, 0.4), WHITE, BLACK, "MON-FRI/7AM-9AM"),
        "plate 2": _create_plate((0.55, 0.36), WHITE, BLACK, "right"),
        **{
            f"street name {index}": _create_plate((1.1, 0.3), GREEN, WHITE, name)
            for index, name in enumerate(("Main St", "Oak Ave", "W 14th St", "Lake Blvd"))
        },
        "board 0": _create_board(GREEN, WHITE, "Downtown/Fairview 3/Airport 9", (1.9, 1.3)),
        "board 1": _create_board(BROWN, WHITE, "State Park/Museum/Marina", (1.7, 1.2)),
        "board 2": _create_board(BLUE, WHITE, "Hospital/Library/City Hall", (1.6, 1.2)),
    },
}  # fmt: skip
