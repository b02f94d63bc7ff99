"""The ways to write a point, or a trip's two points, in one cell."""

import re
from dataclasses import dataclass

import polars as pl


@dataclass(frozen=True)
class Spelling:
    sign: str  # a regular expression that tells it from those after it
    template: str  # with the axes in angle brackets; a line's last point is <to_lat> and <to_lon>
    json: bool = False

    @property
    def is_line(self) -> bool:
        return "<to_lat>" in self.template

    def written(self, rows: pl.DataFrame, end: str) -> pl.Series:
        keys = {axis: f"{end}_{axis}" for axis in ("lat", "lon")}
        keys |= {f"to_{axis}": f"target_{axis}" for axis in keys}
        parts = re.split(r"<(\w+)>", self.template)
        texts = (
            pl.col(keys[part]).cast(pl.Decimal(9, 6)).cast(pl.String) if at % 2 else pl.lit(part)
            for at, part in enumerate(parts)
        )
        return rows.select(pl.concat_str(texts)).to_series()


def _keyed(lat: str, lon: str) -> Spelling:
    return Spelling(rf"""^\{{.*["']{lon}["']""", f'{{"{lat}":<lat>,"{lon}":<lon>}}', json=True)


_POINT = '{"type":"Point","coordinates":[<lon>,<lat>]}'
_FEATURE = f'{{"type":"Feature","geometry":{_POINT}}}'
_PAIR = r"\s*-?\d+\.\d+\s*[,; ]\s*-?\d+\.\d+\s*"
SPELLINGS = {
    "a WKT point": Spelling(r"(?i)^(SRID=4326;)?POINT\b", "POINT (<lon> <lat>)"),
    "a WKT line": Spelling(
        r"(?i)^(SRID=4326;)?(MULTI)?LINESTRING\b", "LINESTRING (<lon> <lat>, <to_lon> <to_lat>)"
    ),
    "a WKB point": Spelling(r"(?i)^01010000(00|20E6100000)[0-9a-f]{32}$", "POINT (<lon> <lat>)"),
    "a GeoJSON route": Spelling(
        r"^\{.*FeatureCollection",
        f'{{"type":"FeatureCollection","features":[{_FEATURE},{_FEATURE.replace("<", "<to_")}]}}',
        json=True,
    ),
    "a GeoJSON line": Spelling(
        r"^\{.*LineString",
        '{"type":"LineString","coordinates":[[<lon>,<lat>],[<to_lon>,<to_lat>]]}',
        json=True,
    ),
    "a GeoJSON feature": Spelling(r"^\{.*Feature\b", _FEATURE, json=True),
    "a GeoJSON point": Spelling(r"^\{.*coordinates", _POINT, json=True),
    "lat and lng": _keyed("lat", "lng"),
    "lat and lon": _keyed("lat", "lon"),
    "latitude and longitude": _keyed("latitude", "longitude"),
    "[[lon, lat], ...]": Spelling(
        r'^\[\s*\[[\s"]*-?\d+\.\d', "[[<lon>,<lat>],[<to_lon>,<to_lat>]]", json=True
    ),
    "[lon, lat]": Spelling(
        r'^\[[\s"]*-?\d+\.\d+"?,[\s"]*-?\d+\.\d+[\s"]*\]$', "[<lon>,<lat>]", json=True
    ),
    "(lat, lon)": Spelling(rf"^\({_PAIR}\)$", "(<lat>, <lon>)"),
    "lat, lon": Spelling(rf"^{_PAIR}$", "<lat>, <lon>"),
}
