"""Regions with left-hand traffic. The outlines are coarse, so near a land border set `city.driving_side`."""

import shapely

# Polygon vertices as "longitude latitude".
_LEFT_HAND_REGIONS = {
    "Japan": "122.5 24, 126 30, 129.1 34.4, 129.7 34.9, 133 37, 139 42, 141 45.65, 145.6 44.4, 146 43, 143 23.5",
    "Britain and Ireland": "-11 51, -7 49.5, -2.4 49.1, -1.95 49.1, -2.1 49.8, 1.3 50.8, 2.2 52.5, 0 61, -9 59",
    "Malta": "14.1 35.7, 14.1 36.2, 14.7 36.2, 14.7 35.7",
    "Cyprus": "32.2 34.5, 32.2 35.7, 34.7 35.7, 34.7 34.5",
    "Hong Kong": "113.82 22.15, 113.88 22.43, 114.1 22.52, 114.25 22.55, 114.45 22.55, 114.45 22.15",
    "Macao": "113.53 22.1, 113.53 22.215, 113.6 22.215, 113.6 22.1",
    "South Asia": "61.7 25, 61 29.7, 66.3 29.9, 71.3 34.3, 72 36.7, 77 35.7, 81 30.3, 88 28, 96 29, 97 27.5, "
    "92.3 20.7, 94.3 12, 94 6, 72 -1",
    "Thailand": "98.2 7.5, 99.6 11.8, 97.5 18.5, 100.1 20.4, 101 17.6, 102.7 17.85, 104 18.3, 105.6 15.5, 105 14.4, "
    "102.4 13.6, 102.9 11.6, 102 6",
    "Malaysia, Indonesia and Oceania": "94.5 6, 102 7, 117.5 7.3, 120 4.3, 128 4.5, 163 -5, 163 -25, 180 -30, "
    "180 -48, 112 -45",
    "Fiji": "176.5 -16, 180 -16, 180 -19.5, 176.5 -19.5",
    "Southern and eastern Africa": "11.7 -17.3, 22 -17.7, 22 -13, 24 -11, 29.7 -13, 28.5 -9, 30.8 -8, 29.5 -4.6, "
    "30.9 -2.3, 29.6 -1.4, 31 3.7, 35 4.7, 41.9 4, 41 -15, 35 -36, 15 -36",
    "Mauritius": "57.2 -20.6, 57.2 -19.9, 57.9 -19.9, 57.9 -20.6",
    "Guyana and Suriname": "-60 8.5, -54 6, -54.3 2, -59.8 1.3, -61.3 6",
    "Jamaica": "-78.5 17.6, -78.5 18.6, -76.1 18.6, -76.1 17.6",
    "The Bahamas": "-79.3 27.3, -77 27.3, -73 23, -78 23.5",
    "Trinidad to Saint Lucia": "-61.8 10.05, -61.9 14.2, -59.3 14.2, -60.5 10.05",
}


def is_left_hand_traffic(latitude: float, longitude: float) -> bool:
    outlines = (f"POLYGON (({corners}, {corners.partition(',')[0]}))" for corners in _LEFT_HAND_REGIONS.values())
    return any(shapely.contains_xy(shapely.from_wkt(outline), longitude, latitude) for outline in outlines)
