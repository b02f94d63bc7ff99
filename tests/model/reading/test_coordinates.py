"""Files whose places are coordinates, as people save them."""

import io
import json

import h3
import numpy as np
import polars as pl
import pytest
import shapely
from hypothesis import given, settings
from hypothesis import strategies as st

from tggan.model.core import cells
from tggan.model.core.dataset import POINT_KEYS
from tggan.model.errors import InputError
from tggan.model.reading import read_nodes
from tggan.model.simulation.scooters import scooter_trips

TRIPS = scooter_trips(40, days=1, trips_a_day=2).with_columns(
    pl.col("^.*_lon$") - 80, pl.col("^.*_time$").dt.to_string("%Y-%m-%d %H:%M:%S")
)
AXES = ["start_lat", "start_lon", "end_lat", "end_lon"]
POINTS = TRIPS.select(AXES).to_numpy()


def points(read):
    return read.dataset.rows.select(POINT_KEYS).to_numpy()


def records(**spell):
    """Each column is a function of a trip's four numbers."""
    rest = TRIPS.drop(AXES).to_dicts()
    return [
        row | {name: each(*own) for name, each in spell.items()}
        for row, own in zip(rest, POINTS.tolist(), strict=True)
    ]


def both_ends(spell):
    return records(
        start_location=lambda lat, lon, *_: spell(lat, lon),
        end_location=lambda *own: spell(*own[2:]),
    )


def geojson(lat, lon):
    return {"type": "Point", "coordinates": [lon, lat]}


def line(*own):
    return {"type": "LineString", "coordinates": [[own[1], own[0]], [0.5, 0.5], [own[3], own[2]]]}


@pytest.mark.parametrize(
    "names",
    [
        "pickup_latitude,pickup_longitude,dropoff_latitude,dropoff_longitude",
        "Start Centroid Lat,Start Centroid Long,End Centroid Lat,End Centroid Long",
        "startLat,startLng,stopLat,stopLng",
        "lat1,lon1,lat2,lon2",
        "olat,olng,dlat,dlng",
        "rental_lat,rental_lon,return_lat,return_lon",
        "origin_y,origin_x,dest_y,dest_x",
        "Latitud_Origen,Longitud_Origen,Latitud_Destino,Longitud_Destino",
    ],
)
def test_two_columns_for_each_end_are_found_by_their_names(upload, names):
    file = TRIPS.rename(dict(zip(AXES, names.split(","), strict=True)))
    file = file.select(file.columns[::-1])
    read = upload(file.write_csv())
    assert (points(read) == POINTS).all()
    assert read.output.columns == file.columns
    assert read.roles["distance_m"] == "distance"
    assert not read.summary.doubts


@pytest.mark.parametrize(
    "spell",
    [
        lambda lat, lon: f"POINT ({lon} {lat})",
        lambda lat, lon: f"SRID=4326;Point Z({lon} {lat} 12.5)",
        lambda lat, lon: shapely.Point(lon, lat).wkb_hex,
        lambda lat, lon: f"({lat}, {lon})",
        lambda lat, lon: f"{lat},{lon}",
        lambda lat, lon: str({"lng": lon, "lat": lat}),  # as pandas writes a dict
        lambda lat, lon: json.dumps({"latitude": str(lat), "longitude": str(lon)}),
        lambda lat, lon: json.dumps(geojson(lat, lon)),
        lambda lat, lon: json.dumps({"type": "Feature", "geometry": geojson(lat, lon)}),
        lambda lat, lon: json.dumps([lon, lat]),
    ],
)
def test_a_point_in_one_cell_is_read_and_written_back(upload, spell):
    file = pl.DataFrame(both_ends(spell))
    read = upload(file.write_csv())
    assert (points(read) == POINTS).all()
    assert read.output.columns == file.columns
    assert points(upload(read.output.write_csv())) == pytest.approx(POINTS, abs=1e-9)


def _route(*own, between=0):
    stops = own[:2], *[(0.5, 0.5)] * between, own[2:]
    features = [{"type": "Feature", "geometry": geojson(*each)} for each in stops]
    return {"type": "FeatureCollection", "bbox": [1, 2, 3, 4], "features": features}


def _features():
    return [
        {"type": "Feature", "geometry": row.pop("shape"), "properties": row}
        for row in records(shape=line)
    ]


def _parquet():
    file = io.BytesIO()
    pl.DataFrame(both_ends(lambda lat, lon: {"lat": lat, "lng": lon})).write_parquet(file)
    return file.getvalue()


FILES = {
    "MDS 2": lambda: json.dumps({"trips": both_ends(lambda lat, lon: {"lat": lat, "lng": lon})}),
    "MDS 1": lambda: json.dumps({"version": "1.2", "data": {"trips": records(route=_route)}}),
    "JSON Lines": lambda: "\n".join(map(json.dumps, both_ends(geojson))),
    "long routes": lambda: json.dumps(records(route=lambda *own: _route(*own, between=150))),
    "GeoJSON": lambda: json.dumps({"type": "FeatureCollection", "features": _features()}),
    "GeoJSON Lines": lambda: "\n".join(map(json.dumps, _features())),
    "lists of positions": lambda: pl.DataFrame(
        records(POLYLINE=lambda *own: json.dumps(line(*own)["coordinates"]))
    ).write_csv(),
    "WKT lines of several parts": lambda: pl.DataFrame(
        records(WKT=lambda *own: shapely.MultiLineString([line(*own)["coordinates"]]).wkt)
    ).write_csv(),
    "WKT lines": lambda: pl.DataFrame(
        records(geometry=lambda *own: shapely.geometry.shape(line(*own)).wkt)
    ).write_csv(),
    "Parquet structs": _parquet,
    "decimal commas": lambda: TRIPS.write_csv(separator=";", decimal_comma=True),
    "negatives in brackets": lambda: TRIPS.with_columns(
        pl.col("^.*_lon$").cast(pl.String).str.replace("-(.*)", "($1)")
    ).write_csv(),
    "hemispheres": lambda: TRIPS.with_columns(
        pl.col("^.*_lat$").cast(pl.String) + "° N", (-pl.col("^.*_lon$")).cast(pl.String) + "° W"
    ).write_csv(),
}


@pytest.mark.parametrize("kind", FILES)
def test_each_kind_of_file_gives_the_same_trips(upload, kind):
    read = upload(FILES[kind]())
    assert (points(read) == POINTS).all()
    assert read.roles["vehicle_id"] == "person"
    assert points(upload(read.output.write_csv())) == pytest.approx(POINTS, abs=1e-9)


def test_options_name_coordinates_under_other_names_or_with_no_header(upload):
    file = TRIPS.rename(dict(zip(AXES, "pqrs", strict=True)))
    assert (points(upload(file.write_csv(), source="p,q", target="r,s")) == POINTS).all()
    bare = upload(file.write_csv(include_header=False), source="3,4", target="5,6", time="1")
    assert (points(bare) == POINTS).all()
    assert set(POINT_KEYS) <= set(bare.output.columns)
    swapped = upload(TRIPS.write_csv(), source="start_lon,start_lat", target="end_lon,end_lat")
    assert (points(swapped) == POINTS).all()


def test_what_is_not_two_positions_in_degrees_is_refused(refusal):
    metres = TRIPS.with_columns(pl.col(AXES) * 1e4).write_csv()
    assert "WGS 84" in str(refusal(metres, source="start_lat,start_lon", target="end_lat,end_lon"))
    mixed = refusal(TRIPS.write_csv(), source="start_lat,start_lon", target="distance_m")
    assert "both source and target" in str(mixed)
    half = refusal(TRIPS.write_csv(), source="start_lat", target="end_lat")
    assert "source=start_lat,start_lon" in str(half)
    assert refusal("source,target,time\na,b,1\n", cell_metres=300).field == "cell_metres"
    damaged = TRIPS.cast({"end_lon": pl.String})
    damaged[3, "end_lon"] = "east"
    assert '"end_lon" has what is not a number of degrees: "east" on line 5' in str(
        refusal(damaged.write_csv())
    )


def test_a_row_with_no_fix_is_left_out_with_a_note(upload):
    file = TRIPS.clone()
    file[0, "start_lat"] = file[0, "start_lon"] = 0
    file[1, "end_lat"], file[2, "end_lon"] = 404.5, None
    read = upload(file.write_csv())
    assert (points(read) == POINTS[3:]).all()
    assert (
        "3 rows with a position that is empty, 0,0 or off the globe (lines 2, 3, 4)" in read.notes
    )


def test_stations_stay_the_places_only_if_nearly_every_row_has_them(upload):
    docked = TRIPS.with_columns(
        start_station_id=pl.col("start_lat").round(2).cast(pl.String)
        + pl.col("start_lon").round(2).cast(pl.String),
        end_station_id=pl.col("end_lat").round(2).cast(pl.String)
        + pl.col("end_lon").round(2).cast(pl.String),
    )
    assert upload(docked.write_csv()).roles["start_station_id"] == "source"
    some = docked.with_columns(pl.when(pl.col("vehicle_id") % 2 == 0).then(pl.col("^.*n_id$")))
    read = upload(some.write_csv())
    assert read.summary.edges == len(TRIPS)
    assert read.output["end_station_id"].to_list() == some["end_station_id"].to_list()


def test_a_city_or_a_flag_does_not_take_the_place_of_coordinates(upload):
    flags = {f"{end}_is_station": pl.col("vehicle_id") % 2 for end in ("rental", "return")}
    for columns in ({"start_city": pl.lit("Bern"), "end_city": pl.lit("Bern")}, flags):
        assert (points(upload(TRIPS.with_columns(**columns).write_csv())) == POINTS).all()


def test_a_refusal_shows_how_to_name_coordinates(refusal):
    refused = refusal(TRIPS.rename(dict(zip(AXES, "pqrs", strict=True))).write_csv())
    assert "source=LAT,LON" in str(refused)
    assert not refused.options


def test_check_ins_become_trips_between_their_positions(upload):
    file = TRIPS.select(user="vehicle_id", time="start_time", lat="end_lat", lng="end_lon")
    read = upload(file.write_csv())
    moves = file.group_by("user", maintain_order=True).agg(
        pl.col("lat", "lng").first(), pl.col("lat", "lng").last().name.prefix("to_")
    )
    assert (points(read) == moves.drop("user").to_numpy()).all()
    assert read.output.columns[2:] == ["source_lat", "target_lat", "source_lng", "target_lng"]


def test_cell_metres_sets_the_cells_and_tells_of_the_floor(upload):
    wide, narrow = (upload(TRIPS.write_csv(), cell_metres=each) for each in (1000, 50))
    assert wide.edges[0][0] == h3.cell_to_parent(h3.latlng_to_cell(*POINTS[0, :2], 12), 8)
    assert "250 m" in narrow.notes
    assert (
        "250 m" not in wide.notes + upload(TRIPS.write_csv(), cell_metres=50, unit="person").notes
    )


@pytest.mark.parametrize(
    ("zones", "message"),
    [
        ("id,lat,lon\na,1,2", "no list of features"),
        ([geojson(47, -71)], "Feature 1 is not a polygon"),
        ([shapely.box(4e5, 5e6, 5e5, 6e6).__geo_interface__], "Feature 1 is not a polygon"),
        ([shapely.box(47, -72, 48, -71).__geo_interface__], "Only 0% of the trips"),
    ],
)
def test_zones_must_be_polygons_around_the_trips(upload, tmp_path, zones, message):
    if not isinstance(zones, str):
        zones = json.dumps({"features": [{"geometry": each} for each in zones]})
    (tmp_path / "zones").write_text(zones)
    with pytest.raises(InputError, match=message):
        read_nodes(tmp_path / "zones", upload(TRIPS.write_csv()).dataset)


@settings(max_examples=40)
@given(st.floats(-90, 90), st.floats(-180, 180), st.integers(0, cells.FINEST), st.floats(0, 0.999))
def test_cells_of_arrays_are_those_of_h3(lat, lon, resolution, share):
    finest = cells.cells_at(np.array([[lat, lon]]))
    parent = cells.parents(finest, resolution)
    assert cells.names_of(parent) == [h3.cell_to_parent(*cells.names_of(finest), resolution)]
    inside = h3.latlng_to_cell(*cells.points_in(parent, np.array([share]))[0], cells.POINT)
    assert [h3.cell_to_parent(inside, resolution)] == cells.names_of(parent)
