import io
import zipfile
from dataclasses import replace
from datetime import datetime
from functools import cache

import numpy as np
import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from polars.testing import assert_frame_equal

from tests.model.parts.drafts import first_file, loaded, sent, summary, with_file
from tggan.model.core.pseudonyms import id_keys, row_keys
from tggan.model.errors import InputError
from tggan.model.options.reading import ReadOptions
from tggan.model.parts import counting, writing
from tggan.model.parts.description import FORMAT, Description
from tggan.model.privacy.measurement.units import held_out, unit_of_rows
from tggan.model.reading import limits, read
from tggan.model.simulation.city import simulate_city
from tggan.model.time.period import Period

COUNTS = (
    "edges",
    "nodes",
    "samples",
    "people",
    "self_loops",
    "duplicates",
    "first_time",
    "last_time",
)
TIMES = pl.col("started_at", "ended_at")


@cache
def trips():
    """Six days from 2024-05-06, in order of time."""
    rows = simulate_city(people=150, days=6, stops=8)
    if rows["started_at"].dtype == pl.String:
        rows = rows.with_columns(TIMES.str.to_datetime())
    return rows.sort("started_at")


def days(first, last):
    return trips().filter(pl.col("started_at").dt.day().is_between(first, last))


def counts(found):
    return {name: getattr(found, name) for name in COUNTS}


def plain(dataset):
    rows = dataset.rows.select(pl.exclude("^own_.*$"))
    return rows.with_columns(pl.selectors.enum().cast(pl.String))


def assert_is_one_file(draft, rows, **options):
    dataset, whole = read(sent(draft.storage.scratch, rows), ReadOptions(**options))
    assert counts(summary(draft)) == counts(whole)
    assert_frame_equal(plain(loaded(draft)), plain(dataset))


def test_one_file_comes_back_as_it_was_read(tmp_path):
    dataset, _ = read(sent(tmp_path, trips()), ReadOptions(timezone="Europe/Berlin"))
    back = loaded(first_file(tmp_path, trips(), timezone="Europe/Berlin"))
    assert_frame_equal(back.rows, dataset.rows)
    assert replace(back, rows=None, pseudonyms=None) == replace(dataset, rows=None)


@settings(max_examples=6, deadline=None, derandomize=True)
@given(cut=st.integers(100, 400), overlap=st.integers(0, 90), ids=st.booleans())
def test_files_that_overlap_are_the_dataset_of_their_union(tmp_path_factory, cut, overlap, ids):
    rows = pl.concat([trips(), trips()[::7]]).sort("started_at")  # with true duplicates
    rows = rows if ids else rows.drop("card_id")
    cut, start = (
        rows["started_at"].search_sorted(rows["started_at"][at]) for at in (cut, cut - overlap)
    )
    draft = first_file(tmp_path_factory.mktemp("parts"), rows[:cut], window="1d")
    assert_is_one_file(with_file(draft, rows[start:]), rows, window="1d")


def parquet(rows):
    rows.write_parquet(file := io.BytesIO())
    return file.getvalue()


@pytest.mark.parametrize(
    "written",
    [
        lambda rows: rows.select(reversed(rows.columns)).write_csv(separator=";"),
        lambda rows: rows.with_columns(TIMES.dt.to_string("%d %b %Y %I:%M:%S %p")),
        lambda rows: rows.with_columns(TIMES.dt.to_string("%Y-%m-%dT%H:%M:%S+02:00")),
        lambda rows: rows.with_columns(TIMES.dt.epoch("s")),
        lambda rows: rows.write_ndjson(),
        parquet,
    ],
    ids=["order", "words", "offsets", "unix", "json", "parquet"],
)
def test_a_later_file_may_be_written_in_another_way(tmp_path, written):
    draft = with_file(first_file(tmp_path, days(6, 8)), written(days(8, 12)))
    assert_is_one_file(draft, trips())
    assert not draft.stored.layout.unsettled


def test_dates_that_read_both_ways_follow_the_first_file(tmp_path):
    text = TIMES.dt.to_string("%d/%m/%Y %H:%M")
    april = days(6, 8).with_columns(TIMES.dt.offset_by("-15d"))
    draft = with_file(first_file(tmp_path, april.with_columns(text)), days(6, 8).with_columns(text))
    assert summary(draft).last_time.startswith("2024-05-08")


def test_a_summer_file_shows_the_zone_of_a_winter_one(tmp_path):
    winter = trips().with_columns(TIMES.dt.offset_by("-4mo"))
    zoned = TIMES.dt.replace_time_zone("Europe/Berlin").dt.to_string("%Y-%m-%dT%H:%M:%S%:z")
    draft = first_file(tmp_path, winter.with_columns(zoned))
    assert draft.stored.layout.utc_offset == 3600
    draft = with_file(draft, trips().with_columns(zoned))
    assert summary(draft).last_time.endswith("+02:00")
    clocks = pl.concat([winter, trips()])["started_at"].dt.epoch("s")
    assert loaded(draft).rows["time"].to_list() == clocks.to_list()


@pytest.mark.parametrize(
    ("change", "named"),
    [
        (lambda rows: rows.drop("pass_type"), 'lacks "pass_type"'),
        (lambda rows: rows.rename({"card_id": "card"}), 'lacks "card_id", and also has "card"'),
        (lambda rows: rows.write_csv(include_header=False), "has a header, and this one has none"),
        (lambda rows: rows.with_columns(TIMES.dt.minute()), '"started_at" holds plain numbers'),
        (lambda rows: rows.with_columns(pl.col("origin").str.to_uppercase()), '"origin" spells'),
        (lambda rows: rows.with_columns(pl.col("card_id").str.to_lowercase()), '"card_id" spells'),
        (lambda rows: days(7, 12).with_columns(TIMES.dt.truncate("1m")), "only one of the two has"),
        (lambda rows: days(6, 8), 'this file already, as "first"'),
        (lambda rows: days(7, 8).reverse(), "every row"),
    ],
)
def test_any_other_difference_is_refused_by_name(tmp_path, change, named):
    with pytest.raises(InputError, match=named):
        with_file(first_file(tmp_path, days(6, 8)), change(days(9, 12)))


@pytest.mark.parametrize("widths", [(4, 0), (0, 4)])
def test_ids_that_lost_their_leading_zeros_are_refused_but_new_people_are_not(tmp_path, widths):
    number = pl.col("card_id").str.tail(3).cast(int)
    first, later = (number.cast(str).str.zfill(width) for width in widths)
    draft = first_file(tmp_path, days(6, 8).with_columns(first))
    with pytest.raises(InputError, match='"card_id" spells'):
        with_file(draft, days(9, 12).with_columns(later))
    assert len(with_file(draft, days(9, 12).with_columns(number + 5000)).files) == 2


def zipped(**members):
    with zipfile.ZipFile(file := io.BytesIO(), "w") as archive:
        for name, rows in members.items():
            archive.writestr(f"2024/{name}.csv", rows.write_csv())
    return file.getvalue()


def test_a_zip_of_months_is_one_dataset_and_a_stranger_in_it_is_named(tmp_path):
    draft = first_file(tmp_path, zipped(b=days(9, 12), a=days(6, 8)))
    assert [file.name for file in draft.files] == ["a.csv", "b.csv"]
    assert_is_one_file(draft, trips())
    with pytest.raises(InputError, match=r'In "2024/stops.csv" of the zip') as refusal:
        first_file(tmp_path, zipped(a=trips(), stops=trips().select("origin", "pass_type")))
    assert refusal.value.options == {"sheet": "2024/a.csv"}


def test_rows_that_a_removed_file_shared_stay(tmp_path):
    draft = with_file(first_file(tmp_path, days(6, 9)), days(8, 12))
    draft = replace(draft, files=draft.without_file(draft.files[0].id).files)
    assert_is_one_file(draft, days(8, 12))


def test_rows_without_an_id_are_no_one_person_and_count_once(tmp_path):
    no_id = pl.when(pl.col("started_at").dt.minute() % 5 > 0).then("card_id").otherwise(pl.lit("0"))
    options = {"anonymous_ids": "0", "anonymous_rows": "separate"}
    draft = first_file(tmp_path, days(6, 9).with_columns(card_id=no_id), **options)
    draft = with_file(draft, days(8, 12).with_columns(card_id=no_id))
    _, whole = read(sent(tmp_path, trips().with_columns(card_id=no_id)), ReadOptions(**options))
    assert counts(summary(draft)) == counts(whole)


@pytest.mark.parametrize(
    ("unit", "person"), [("person", None), ("sample", None), ("sample", "none"), ("row", "none")]
)
def test_shards_hold_whole_units_and_the_same_ones_are_held_out(
    tmp_path, monkeypatch, unit, person
):
    monkeypatch.setattr(writing, "_LEAST_BATCH_ROWS", 50)
    draft = with_file(first_file(tmp_path, days(6, 9), unit=unit, person=person), days(9, 12))
    stored = replace(draft.stored, period=Period.parse("2024-05-07", None, "calendar", 0))
    whole, shards = stored.load(), [stored.load(each) for each in stored.shards(most_rows=300)]
    assert len(shards) > 2
    assert whole.rows.height == days(7, 12).height
    units = [len(np.unique(unit_of_rows(each, unit))) for each in (whole, *shards)]
    assert units[0] == sum(units[1:])
    keys, out = row_keys(whole), held_out(whole, unit, 2**100 + 7)
    assert sorted(keys) == sorted(np.concatenate([row_keys(each) for each in shards]))
    for shard in shards:
        its = np.isin(keys, row_keys(shard))
        assert (keys[its] == row_keys(shard)).all()  # in the files' order
        assert (out[its] == held_out(shard, unit, 2**100 + 7)).all()


def test_a_removed_person_leaves_nothing_and_changes_no_one_elses_holdout(tmp_path):
    person = trips()["card_id"][0]
    theirs = pl.col("card_id") == person
    rows = trips().with_columns(origin=pl.when(theirs).then(pl.lit("Zzyzx")).otherwise("origin"))
    draft = with_file(first_file(tmp_path, rows[:300]), rows[250:])
    before = held_out(loaded(draft), "person", 5)
    assert draft.without_person("nobody") is None
    draft = replace(draft, files=draft.without_person(person).files)
    assert_is_one_file(draft, rows.filter(~theirs))
    assert before.any()
    assert (held_out(loaded(draft), "person", 5) == before[rows["card_id"] != person]).all()
    stored = [path for file in draft.files for path in (tmp_path / file.part.folder).iterdir()]
    assert not any(b"Zzyzx" in path.read_bytes() for path in stored)
    assert "Zzyzx" not in str(summary(draft))


def test_stored_keys_never_change(tmp_path):
    row = {"card_id": "c1", "origin": "A", "destination": "B", "time": datetime(2024, 5, 6, 8)}
    dataset = loaded(first_file(tmp_path, pl.DataFrame([row, row]), person="card_id"))
    assert id_keys(dataset, "person").tolist() == [10330020732620305669] * 2
    assert row_keys(dataset).tolist() == [9402800821816899866, 3902481274264985266]


def test_people_past_what_memory_counts_are_estimated_from_their_lowest_keys(tmp_path, monkeypatch):
    rows = trips().with_columns(card_id=pl.format("c{}", pl.int_range(pl.len()) // 2))
    people = rows["card_id"].n_unique()
    draft = with_file(first_file(tmp_path, rows[:700], person="card_id"), rows[400:])
    monkeypatch.setattr(counting, "MOST_COUNTED", people)
    assert summary(draft).people == people
    monkeypatch.setattr(counting, "MOST_COUNTED", 200)
    assert people != summary(draft).people == pytest.approx(people, rel=0.15)


def test_a_dataset_past_its_limit_is_refused(tmp_path, monkeypatch):
    assert limits.DATASET_ROWS >= 2_000_000_000
    monkeypatch.setattr(limits, "DATASET_ROWS", len(trips()) - 1)
    with pytest.raises(InputError, match="which is the limit"):
        with_file(first_file(tmp_path, days(6, 8)), days(9, 12))


def test_a_later_format_asks_for_an_upgrade_whatever_its_fields():
    with pytest.raises(InputError, match="Upgrade"):
        Description.parse(f'{{"format": {FORMAT + 1}, "columns": []}}'.encode())
