"""The recipe's keys for a real place."""

from typing import Annotated, Literal

from pydantic import Field

from dataset_spec.model import InputFile, Model

# The Open Database License asks for this wherever something made from the data is shown or shared.
OSM_CREDIT = (
    "Contains information from OpenStreetMap, © OpenStreetMap contributors, which is made available under the "
    "Open Database License (ODbL) 1.0: https://www.openstreetmap.org/copyright"
)


class OsmCity(Model):
    """The roads, buildings, parks and water of an OpenStreetMap extract."""

    osm: InputFile
    """.osm, .osm.gz, .osm.bz2 or .pbf."""
    driving_side: Literal["left", "right"] | None = None
    """By default that of the country."""
    centre: tuple[Annotated[float, Field(ge=-89, le=89)], Annotated[float, Field(ge=-180, le=180)]] | None = None
    """Latitude and longitude of the world's origin, where traffic is busiest; by default the extract's middle."""
    style: Literal["downtown", "residential", "waterfront"] | None = None
    """Of whatever the map leaves open; by default it suits the mapped buildings."""
