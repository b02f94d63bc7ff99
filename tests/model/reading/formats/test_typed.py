import polars as pl
import pytest
from polars.testing import assert_frame_equal

from tggan.model.reading import read, table
from tggan.model.reading.values import typed
from tggan.model.simulation.city import simulate_city

TIMES = pl.col("started_at", "ended_at")


def numbered(people):
    trips = simulate_city(people=people, days=4, stops=8).drop("pass_type")
    return trips.with_columns(
        pl.col("card_id", "origin", "destination").rank("dense").cast(pl.Int64),
        TIMES.str.to_datetime().dt.offset_by("-38d"),  # over a change of the clocks
        distance_km=pl.int_range(pl.len()) / 8,
    )


@pytest.mark.parametrize(
    "times",
    [
        TIMES,
        TIMES.dt.replace_time_zone("UTC").dt.convert_time_zone("Europe/Berlin"),
        TIMES.dt.cast_time_unit("ns") + pl.duration(milliseconds=pl.int_range(pl.len()) % 3 * 250),
    ],
    ids=["local", "zoned", "fractions"],
)
def test_typed_cells_are_read_as_their_text_is(tmp_path, times):
    gaps = pl.when(pl.int_range(pl.len()) % 50 > 0).then(pl.col("card_id", "origin", "ended_at"))
    rows = numbered(80).with_columns(times).with_columns(gaps)
    rows.write_parquet(tmp_path / "typed")
    pl.DataFrame(list(map(typed.as_text, rows))).write_parquet(tmp_path / "text")
    (one, said), (other, expected) = read(tmp_path / "typed"), read(tmp_path / "text")
    assert_frame_equal(one.rows, other.rows.select(one.rows.columns), rel_tol=0, abs_tol=1e-6)
    assert one.layout.columns == other.layout.columns
    assert said.skipped == expected.skipped != []


def test_no_column_with_a_role_is_spelled_out_whole(tmp_path, monkeypatch):
    numbered(80).drop("distance_km").write_parquet(tmp_path / "typed")
    monkeypatch.delattr(table.Table, "batches")
    assert read(tmp_path / "typed")[1].people > 50
