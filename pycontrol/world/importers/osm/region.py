"""The region whose buildings, signs and vehicles most resemble those at a coordinate."""

from dataset_spec.scenery import RegionName


def infer_region(latitude: float, longitude: float) -> RegionName:
    """Return `japan` in East and South-East Asia, `usa` in the Americas and Oceania, and `europe` elsewhere."""
    if longitude < -32 or (longitude > 110 and latitude < -10):
        return "usa"
    return "japan" if longitude > 95 and latitude < 46 else "europe"
