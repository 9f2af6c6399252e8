"""Road markings along each street, by the conventions of the city's region."""

import numpy as np
import shapely
from numpy.typing import ArrayLike

from pycontrol.scene.model import RGB
from pycontrol.world.city.site import Site
from pycontrol.world.city.streets import marking_shapes as shapes
from pycontrol.world.city.streets.design import get_city_design, get_road_design
from pycontrol.world.city.streets.junction_markings import (
    MARKING_Z,
    YELLOW,
    add_junction_markings,
    create_marking_paint,
)
from pycontrol.world.city.streets.plan import ISLAND_MARGIN_M, StreetPlan, StreetSide
from pycontrol.world.modelling.builder import Paint, Span
from pycontrol.world.network.model import STOP_LINE_SETBACK_M, Turn

_ORANGE, _BLUE, _GREEN, _BRICK = (1.0, 0.52, 0.1), (0.14, 0.3, 0.6), (0.17, 0.28, 0.21), (0.36, 0.2, 0.17)
_PALE_YELLOW = (0.8, 0.68, 0.36)
# The lines of each legend, from the farthest to the nearest.
_LEGENDS = {
    "europe": (("SLOW",), ("30",), ("BUS", "LANE"), ("KEEP", "CLEAR"), ("NO", "ENTRY"), ("TAXI",)),
    "usa": (("SLOW",), ("XING", "PED"), ("ONLY", "BUS"), ("CLEAR", "KEEP")),
}
_BUS_CAGE_M = 15.0
_SURFACING_Z = 0.8 * MARKING_Z
_APPROACH_M, _ZIGZAG_M = 24.0, 16.0


def add_road_markings(site: Site, plan: StreetPlan) -> None:
    for side in plan.approaches:
        is_cobbled = get_road_design(site, side.street).surface == "cobbles"
        if side.driven_width and side.length > 2 * STOP_LINE_SETBACK_M and not is_cobbled:
            _StreetPainter(site, side).add_markings()
    for junction in plan.network.junctions:
        add_junction_markings(site, plan, junction)


def get_speed_limit_text(side: StreetSide) -> str:
    return str(min(max(round(side.street.speed_limit * 0.36), 3), 5) * 10)


class _StreetPainter:
    """Paints one direction of a street. `side` runs with the traffic."""

    def __init__(self, site: Site, side: StreetSide) -> None:
        self.site, self.side, self.rng, self.city = site, side, site.rng, get_city_design(site)
        self.paint = create_marking_paint(site, get_road_design(site, side.street).has_worn_markings)
        self.yellow_paint = self.paint._replace(color=YELLOW)
        if site.region == "europe":
            self.yellow_paint = self.paint._replace(color=self.rng.choice((YELLOW, _PALE_YELLOW, _PALE_YELLOW)))
        self.end = side.length - STOP_LINE_SETBACK_M
        self.full_span = (0.5, self.end)
        self.driving_spans = side.get_spans("drive")
        self.is_minor = side.street.street_class == "lane"

    def add_markings(self) -> None:
        if self.side.median_width:
            self._add_median_lines()
        elif not self.side.one_way:
            self._add_centre_line()
        for _, outer in self.driving_spans[:-1]:
            approach = max(self.end - _APPROACH_M, 0.5)
            self._add_dashes(outer, (2, approach), self.city.dash_m)
            self._add_line(outer, (approach, self.end))
        if self.site.region == "japan":
            self._add_japanese_edge_lines()
        else:
            self._add_edge_lines()
        for span in self.side.get_spans("cycle"):
            self._add_cycle_lane(span)
        if self.side.parking_width and self.rng.sample_bernoulli(0.25 if self.is_minor else 0.7):
            self._add_parking_bays()
        self._add_stop_line()
        for lane, span in self.side.spans.items():
            if lane.use == "drive":
                self._add_lane_symbols(lane.turns, span)

    def _add_line(self, offset: float, along: Span, paint: Paint | None = None, width: float | None = None) -> None:
        half_width = (width or self.city.line_width_m) / 2
        grime = self.site.array_rng.uniform(0.74, 1, (len(self.side.sample_stations(along)), 1))
        offsets = offset - half_width, offset + half_width
        self.side.add_ribbon(self.site.mesh, along, offsets, MARKING_Z, paint or self.paint, grime)

    def _add_dashes(self, offset: float, along: Span, dash_m: Span, paint: Paint | None = None) -> None:
        self._add_strokes(
            np.arange(along[0], along[1] - dash_m[0], sum(dash_m))[:, None] + (0, dash_m[0]), offset, paint
        )

    def _add_strokes(self, along: ArrayLike, offsets: ArrayLike, paint: Paint | None = None) -> None:
        self.side.add_strokes(self.site.mesh, along, offsets, self.city.line_width_m, MARKING_Z, paint or self.paint)

    def _add_surfacing(self, along: Span, offsets: Span, color: RGB) -> None:
        self.side.add_ribbon(self.site.mesh, along, offsets, _SURFACING_Z, self.paint._replace(color=color))

    def _add_symbol(self, shape: shapely.Geometry, along: float, offset: float, color: RGB | None = None) -> None:
        if along > 4:
            with self.site.mesh.push_transform(self.side.get_frame(along, offset)):
                self.site.mesh.add_polygons(shape, MARKING_Z, self.paint._replace(color=color or self.paint.color))

    def _add_centre_line(self) -> None:
        region, rng, whole_road = self.site.region, self.rng, (0.5, self.side.length - 0.5)
        paint = self.yellow_paint if region == "usa" else self.paint
        if not self.side.is_primary or (self.is_minor and (region != "europe" or rng.sample_bernoulli(0.7))):
            return
        if len(self.driving_spans) > 1 or (region == "usa" and rng.sample_bernoulli(0.7)):
            for offset in (-0.13, 0.13):
                self._add_line(offset, whole_road, paint)
        elif region == "europe" and self.side.driven_width > 3.2 and rng.sample_bernoulli(0.25):
            for offset in (-0.45, 0.45):
                self._add_dashes(offset, whole_road, (4.0, 2.0))
            self._add_strokes(np.arange(2, self.side.length - 3, 2.0)[:, None] + (0, 0.9), (-0.38, 0.38))
        elif rng.sample_bernoulli({"japan": 0.35, "europe": 0.75, "usa": 0.7}[region]):
            self._add_dashes(0.0, whole_road, self.city.dash_m, paint)
        elif region == "japan":
            self._add_line(0.0, whole_road, rng.choice([paint, paint._replace(color=_ORANGE)]))
        elif region == "europe" and rng.sample_bernoulli(0.6):
            self._add_line(0.0, whole_road)

    def _add_median_lines(self) -> None:
        side, offset = self.side, self.side.median_width - ISLAND_MARGIN_M / 3
        paint = self.yellow_paint if self.site.region == "usa" else self.paint
        self._add_line(offset, self.full_span, paint)
        if side.is_primary and not side.has_raised_median:
            self._add_strokes(np.arange(9, side.length - 11, 2.5)[:, None] + (0, 1.5), (-offset, offset), paint)

    def _add_japanese_edge_lines(self) -> None:
        side, rng, end = self.side, self.rng, self.end
        edge = min(self.driving_spans[-1][1], side.kerb_offset - 0.58)
        self._add_line(edge, self.full_span)
        if side.one_way:
            self._add_line(0.5 if side.has_kerb else 0.0, self.full_span)
        if not side.has_kerb and self.site.style == "residential" and rng.sample_bernoulli(0.3):
            self._add_surfacing(self.full_span, (edge + 0.09, side.kerb_offset - 0.43), _GREEN)
        if side.has_kerb and len(self.driving_spans) == 1 and end > 30 and rng.sample_bernoulli(0.25):
            # Coloured anti-skid bands before the junction.
            for start in end - 1.5 - 2.4 * np.arange(1, 7):
                self._add_surfacing((start, start + 1.2), (0.2, edge - 0.12), _BRICK)

    def _add_edge_lines(self) -> None:
        side, rng, end = self.side, self.rng, self.end
        if side.parking_width:
            return
        if self.city.has_yellow_lines:
            has_crossing = any(crossing.painted for crossing in side.end_junction.crossings)
            if has_crossing and end > 2 * _ZIGZAG_M and rng.sample_bernoulli(0.5):
                end -= _ZIGZAG_M
                starts = np.arange(end, self.end - 1, 2.0)[:, None]
                zigzag = 0.17 * np.resize([(-1, 1), (1, -1)], (len(starts), 2))
                for offset in side.median_width + 0.45, side.kerb_offset - 0.6:
                    self._add_strokes(starts + np.array([0, 1.9]), offset + zigzag)
            for distance in (0.25, 0.41)[: rng.choice((0, 1, 2, 2, 2, 2))]:
                self._add_line(side.kerb_offset - distance, (0.0, end), self.yellow_paint, 0.08)
        elif not self.is_minor and not side.get_spans("cycle") and rng.sample_bernoulli(0.3):
            self._add_line(side.kerb_offset - 0.5, self.full_span)

    def _add_cycle_lane(self, span: Span) -> None:
        (inner, outer), shape, color, spacing_m = span, shapes.CHEVRON, _BLUE, 10
        if self.site.region != "japan":
            shape, color, spacing_m = shapes.build_bicycle_shape(), self.paint.color, 35
            if self.site.region == "europe" and self.rng.sample_bernoulli(0.6):
                self._add_dashes(inner, self.full_span, (1.0, 1.0) if self.city.dash_m[0] < 3 else (4.0, 2.0))
            else:
                self._add_line(inner, self.full_span)
            if self.city.cycle_lane_color and self.rng.sample_bernoulli(0.7):
                self._add_surfacing(self.full_span, (inner + 0.1, outer - 0.1), self.city.cycle_lane_color)
        for along in () if self.side.street.outskirts else np.arange(self.side.length - 6, 0, -spacing_m):
            self._add_symbol(shape, along, inner + 0.65, color)

    def _add_parking_bays(self) -> None:
        side = self.side
        inner, along = side.driven_width + 0.12, (6.0, side.length - 7)
        if along[1] - along[0] < 6:
            return
        if self.site.region == "europe":
            self._add_dashes(inner, along, (0.6, 0.6))
        elif self.site.region == "usa":
            self._add_line(inner, along)
        dividers = np.array(along) if self.site.region == "europe" else np.arange(*along, 6.2)
        self._add_strokes(dividers[:, None], (inner, side.kerb_offset - 0.3))

    def _add_stop_line(self) -> None:
        side, end = self.side, self.end
        offsets = side.median_width + 0.1, max(side.driven_width - 0.4, self.driving_spans[-1][1] - 0.2)
        if side.street.must_stop and self.site.region == "europe":
            dashes = np.arange(offsets[0], offsets[1] - 0.3, 0.9)[:, None] + (0, 0.6)
            for along in end + 1.2, end + 1.7:
                side.add_strokes(self.site.mesh, along, dashes, 0.2, MARKING_Z, self.paint)
        elif side.street.must_stop or side.end_junction.signal_plan:
            width = 0.3 if self.site.region == "europe" else 0.45
            side.add_strokes(self.site.mesh, end + width / 2, offsets, width, MARKING_Z, self.paint)

    def _add_lane_symbols(self, turns: tuple[Turn, ...], span: Span) -> None:
        side, rng, region, middle = self.side, self.rng, self.site.region, sum(span) / 2
        has_zebra = not side.end_junction.signal_plan and any(item.painted for item in side.end_junction.crossings)
        reserved_m = 12  # before the junction, for its own symbols
        if side.street.must_stop and region == "japan":
            for index, letter in enumerate("れま止"):
                self._add_symbol(shapes.build_text_shape(letter, 1.9, 1.3), side.length - 9.6 + 2.4 * index, middle)
        elif side.street.must_stop:
            shape = shapes.GIVE_WAY_TRIANGLE if region == "europe" else shapes.build_text_shape("STOP", 2.4, 2.1)
            if rng.sample_bernoulli(0.5):
                self._add_symbol(shape, side.length - 6, middle)
        elif turns and (len(self.driving_spans) > 1 or (side.end_junction.signal_plan and rng.sample_bernoulli(0.3))):
            reserved_m = 30
            for distance_to_end in (9, 27):
                self._add_symbol(shapes.build_arrow_shape(turns), side.length - distance_to_end, middle)
        elif region == "japan" and side.has_kerb and has_zebra:
            for distance_to_end in (28, 48):
                self._add_symbol(shapes.DIAMOND, side.length - distance_to_end, middle)
        if side.length > 55 and region == "japan" and rng.sample_bernoulli(0.35):
            self._add_symbol(shapes.build_text_shape(get_speed_limit_text(side), 4.5, 1.2), 12, middle, _ORANGE)
        elif region != "japan" and not side.street.outskirts:
            for along in np.arange(5, side.length - reserved_m - _BUS_CAGE_M, 30).tolist():
                if rng.sample_bernoulli(0.55 if region == "europe" else 0.2):
                    self._add_mid_block_marking(along, span)

    def _add_mid_block_marking(self, along: float, span: Span) -> None:
        """Add speed-hump triangles, a bus cage or a legend, within `_BUS_CAGE_M` after `along`."""
        rng, (inner, outer), is_europe = self.rng, span, self.site.region == "europe"
        is_kerbside = self.side.kerb_offset - outer < 0.1
        if is_europe and self.side.street.street_class != "avenue" and rng.sample_bernoulli(0.3):
            for fraction in (0.3, 0.7):
                self._add_symbol(shapes.HUMP_TRIANGLE, along, inner + fraction * (outer - inner))
        elif is_europe and is_kerbside and not self.is_minor and rng.sample_bernoulli(0.4):
            paint, cage_span = rng.choice((self.paint, self.yellow_paint)), (along, along + _BUS_CAGE_M)
            self._add_dashes(inner + 0.6, cage_span, (1.0, 1.0), paint)
            self._add_strokes(np.array(cage_span)[:, None], (inner + 0.6, outer - 0.55), paint)
            self._add_legend(("BUS", "STOP"), along + 5, (inner + 0.5, outer - 0.4), paint.color)
        else:
            self._add_legend(rng.choice(_LEGENDS[self.site.region]), along + 2, span)

    def _add_legend(self, lines: tuple[str, ...], along: float, span: Span, color: RGB | None = None) -> None:
        for index, text in enumerate(reversed(lines)):
            width_m = round(min(0.55 * len(text), span[1] - span[0] - 0.5), 1)
            self._add_symbol(shapes.build_text_shape(text, 2.6, width_m), along + 3.4 * index, sum(span) / 2, color)
