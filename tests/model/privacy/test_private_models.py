"""What a private model keeps of the data, and what it must not."""

from dataclasses import replace

import numpy as np
import polars as pl
import pytest

from tests.model.privacy.riders import (
    MONDAY,
    commuters,
    dataset_of,
    drawn,
    drawn_from,
    edges_by_day,
    schema_of,
    tables_of,
    with_nodes,
)
from tggan.model.core.timeline import DAY, HOUR
from tggan.model.errors import InputError
from tggan.model.generation.rows import to_rows
from tggan.model.marginals.estimation import geography
from tggan.model.marginals.estimation.tails import longer_than
from tggan.model.privacy.measurement import held_out_rows
from tggan.model.privacy.tables import Tables


def rows_of(schema, samples):
    """After checking what every engine relies on."""
    assert samples.lengths.min() >= 1
    assert 0 <= samples.tick.min() <= samples.tick.max() < schema.timeline.ticks
    follows = np.diff(samples.sample) == 0
    assert (np.diff(samples.tick)[follows] >= schema.min_gap).all()
    assert (samples.context < schema.context_sizes).all()
    assert schema.loops or (samples.source != samples.target).all()
    return to_rows(schema, samples, np.random.default_rng(0)).cast({pl.Enum: pl.String})


def share(rows, condition):
    return rows.select(condition.mean()).item()


def test_commuters_keep_their_peaks_routes_returns_and_travel_times():
    real = commuters().with_columns(end_time=pl.col("time") + 900)
    schema, samples = drawn(dataset_of(real))
    rows, hour = rows_of(schema, samples), pl.col("time") % DAY // HOUR
    assert (schema.timeline.step, schema.loops, schema.durations.pause) == (60, False, 1)
    assert [share(rows, hour == peak) for peak in (8, 17)] == pytest.approx([0.5, 0.5], abs=0.04)
    returned = pl.col("target") == pl.col("source").shift().over("sample")
    assert share(rows, returned) > 0.9
    onward = pl.concat_str("source", "target").is_in(
        ["AB", "BC", "CD", "DA", "BA", "CB", "DC", "AD"]
    )
    assert share(rows, onward) > 0.95
    assert (rows["end_time"] - rows["time"]).median() == pytest.approx(900, rel=0.15)
    assert share(rows, pl.col("end_time") < pl.col("time").shift(-1).over("sample")) == 1


def test_long_routes_take_longer():
    far = pl.concat_str("source", "target").is_in(["AB", "BA", "CD", "DC"])
    real = commuters().with_columns(
        end_time=pl.col("time") + pl.when(far).then(1800).otherwise(600)
    )
    rows = rows_of(*drawn(dataset_of(real)))
    minutes = (pl.col("end_time") - pl.col("time")).median() / 60
    medians = [rows.filter(each).select(minutes).item() for each in (far, ~far)]
    assert medians == pytest.approx([30, 10], rel=0.15)


@pytest.mark.parametrize("seed", range(3))
def test_rare_long_trips_are_counted_though_heavy_riders_make_many_fairly_long_ones(seed):
    real, rng = commuters(3000, range(20)), np.random.default_rng(0)
    pace = rng.normal(6.4, 0.4, 3000)[real["person"]]
    seconds = np.exp(pace + rng.normal(0, 0.1, len(real))).clip(max=1790)
    seconds = np.where(rng.random(len(real)) < 0.01, rng.uniform(2400, 3000, len(real)), seconds)
    real = real.with_columns(end_time=pl.col("time") + seconds.round())
    marginals = tables_of(dataset_of(real), seed=seed).marginals
    binning = marginals.binning
    longer = longer_than(binning, marginals.tables, np.array([binning.half_hour]))
    assert longer[0] == pytest.approx((seconds >= 1800).mean(), rel=0.15)


def test_one_way_flows_keep_their_direction():
    rows = rows_of(*drawn(dataset_of(commuters().filter(pl.col("time") % DAY < 12 * HOUR))))
    assert share(rows, pl.concat_str("source", "target").is_in(["AB", "BC", "CD", "DA"])) > 0.95


def test_bounding_heavy_riders_does_not_shrink_the_volume():
    real = commuters(3000, range(28))
    rides = pl.Series(np.random.default_rng(0).random(len(real))) < (pl.col("person") / 3000) ** 3
    weekend_ride = pl.col("person") % 3 == 0
    day = (pl.col("time") - MONDAY) // DAY
    real = real.filter(rides, (day % 7 < 5) | weekend_ride)
    ours = edges_by_day(tables_of(dataset_of(real)))
    theirs = dict(real.group_by(day.cast(pl.Int64)).len().iter_rows())
    assert ours.keys() == theirs.keys()
    assert sum(ours.values()) == pytest.approx(len(real), rel=0.06)
    for weekday in range(7):
        on_it = [sum(each[weekday + 7 * week] for week in range(4)) for each in (ours, theirs)]
        assert on_it[0] == pytest.approx(on_it[1], rel=0.15)


@pytest.mark.parametrize(
    "days", [[0], [0, 1, 2, 3, 4, 7, 8, 10, 11], [0, 1, 2, 400, 401], [-25_000, -24_999]]
)
def test_only_the_days_that_had_trips_get_any(days):
    assert list(edges_by_day(tables_of(dataset_of(commuters(1000, days))))) == days


def test_a_period_in_which_no_day_stands_out_alone_is_still_found():
    rng = np.random.default_rng(0)
    real = commuters(1500, [0]).with_columns(
        pl.col("time") + DAY * np.tile(rng.integers(0, 365, 1500), 2)
    )
    ours = edges_by_day(tables_of(dataset_of(real)))
    assert sum(edges for day, edges in ours.items() if 0 <= day < 365) > 0.85 * len(real)
    assert sum(ours.values()) < 1.1 * len(real)


def test_a_stop_that_one_person_uses_is_not_in_the_tables():
    real = commuters(500)
    loner = real.filter(pl.col("person") == 0).with_columns(person=500, source=pl.lit("Zzyzx"))
    listed = {"node": ["A", "B", "C", "D", "Zzyzx"], "note": ["a private remark"] * 5}
    dataset = with_nodes(
        dataset_of(pl.concat([real, loner], how="vertical_relaxed")), listed, False
    )
    tables = tables_of(dataset, epsilon=1.0)
    assert tables.marginals.binning.schema.nodes.names == ["A", "B", "C", "D"]
    assert b"Zzyzx" not in tables.to_bytes()
    assert b"remark" not in tables.to_bytes()


def test_a_public_table_gives_the_nodes_and_their_attributes():
    listed = {"node": ["C", "unused", "B", "A"], "zone": ["3", "9", "2", "1"]}
    schema = schema_of(with_nodes(dataset_of(commuters()), listed, True))
    assert schema.nodes.names == ["A", "B", "C", "other"]
    assert schema.nodes.attributes == {"zone": ["1", "2", "3", None]}


def test_a_label_that_one_person_has_gives_way_to_the_common_one():
    own = pl.when(pl.col("person") == 0).then(pl.lit("My house"))
    real = commuters().with_columns(
        **{"from": own.otherwise("Stop " + pl.col("source")), "to": "Stop " + pl.col("target")}
    )
    names = [f"Stop {stop}" for stop in "ABCD"]
    assert schema_of(dataset_of(real)).nodes.labels == {"from": names, "to": names}


def test_attributes_keep_their_shares_their_ranges_and_their_constancy():
    real = commuters(4000)
    person, rng = pl.col("person"), np.random.default_rng(0)
    passes = pl.when(person == 0).then(pl.lit("mayor")).when(person % 4 == 1).then(pl.lit("day"))
    fares = np.where(rng.random(len(real)) < 0.5, 2.5, rng.uniform(10, 40, len(real)).round(2))
    real = real.with_columns(passes.alias("pass"), fare=fares)
    schema, samples = drawn(dataset_of(real))
    rows, (kind, fare) = rows_of(schema, samples), schema.attributes
    assert (kind.values, kind.per_sample, fare.per_sample) == (["day", None], True, False)
    assert share(rows, pl.col("pass").is_null()) == pytest.approx(0.75, abs=0.05)
    assert share(rows, pl.col("fare") == 2.5) == pytest.approx(0.5, abs=0.05)
    others = rows.filter(pl.col("fare") != 2.5)["fare"]
    assert (others.median(), fare.decimals) == (pytest.approx(25, abs=3), 2)


@pytest.mark.parametrize("seed", range(5))
def test_a_number_that_few_people_share_keeps_its_spread(seed):
    real = commuters(1200).with_columns(fare=18.0 + pl.col("person") % 52)
    (ages,) = tables_of(dataset_of(real), seed=seed).marginals.binning.schema.attributes
    assert (ages.values[0], (ages.highs or ages.values)[-1]) == pytest.approx((18, 69), abs=10)


def test_an_attribute_with_no_common_value_stays_empty():
    real = commuters(500).with_columns(pl.col("person").cast(pl.String).alias("pass"))
    rows = rows_of(*drawn(dataset_of(real)))
    assert rows["pass"].null_count() == len(rows)


@pytest.mark.parametrize(("step", "decimals"), [(DAY, 0), (900, 0), (1, 0), (0.001, 3)])
def test_the_resolution_is_the_common_one_and_not_the_finest(step, decimals):
    real = commuters(1000)
    jitter = np.random.default_rng(0).uniform(0, 60, len(real))
    time = (pl.col("time") + jitter) // step * step + (pl.col("person") == 0) * 0.000123
    schema, samples = drawn(dataset_of(real.with_columns(time=time)))
    rows_of(schema, samples)
    assert schema.timeline.step == step
    assert schema.layout.having("time")[0].form.decimals == decimals


def test_a_declared_window_and_start_of_day_are_kept():
    schema, samples = drawn(dataset_of(commuters(), window="6h", day_starts="04:00"))
    assert (schema.timeline.length, schema.timeline.origin % DAY) == (6 * HOUR, 4 * HOUR)
    hour = pl.col("time") % DAY // HOUR
    assert share(rows_of(schema, samples), hour.is_between(4, 9) | hour.is_between(16, 21)) == 1


def test_samples_on_a_plain_clock_share_one_window():
    real = commuters(1000).with_columns(
        sample=pl.col("person") * 9 + (pl.col("time") - MONDAY) // DAY,
        time=(pl.col("time") % DAY / DAY).round(8),
    )
    schema, samples = drawn(dataset_of(real.drop("person"), "plain"), unit="sample")
    assert (schema.timeline.ticks, set(schema.volumes.window)) == (1440, {0})
    assert rows_of(schema, samples)["time"].is_between(0, 1).all()
    assert sum(schema.volumes.samples) == pytest.approx(5000, rel=0.05)


def test_rows_that_are_protected_alone_come_back_as_whole_days():
    real = commuters(300).drop("person").with_columns(end_time=pl.col("time") + 600)
    schema, samples = drawn(dataset_of(real), unit="row")
    rows_of(schema, samples)
    assert schema.volumes.samples == [1] * 5
    assert schema.volumes.length == pytest.approx([600] * 5, rel=0.1)
    assert set(samples.lengths) <= set(schema.volumes.length)


def test_windows_with_less_than_one_row_each_keep_their_total():
    times = MONDAY + np.random.default_rng(0).uniform(0, 300 * DAY, 3000).round()
    real = commuters(300).drop("person").with_columns(time=times)
    schema, _ = drawn(dataset_of(real, window="1h"), unit="row")
    assert sum(schema.volumes.length) == pytest.approx(3000, rel=0.05)


def test_many_trips_a_day_fit_in_a_coarse_day():
    real = pl.concat(
        commuters(2000, [0]).with_columns(time=MONDAY + float(hour * HOUR)).head(2000)
        for hour in range(0, 24, 2)
    ).with_columns(end_time=pl.col("time") + HOUR)
    schema, samples = drawn(dataset_of(real))
    rows_of(schema, samples)
    assert schema.min_gap == 2
    assert 10 <= np.median(samples.lengths) <= 12


def test_with_too_many_stops_for_all_pairs_the_busiest_are_kept(monkeypatch):
    monkeypatch.setattr(geography, "MOST_ZONES", 10)
    names = [f"{stop:02}" for stop in range(20)]
    tables = tables_of(dataset_of(commuters(4000, [0, 1], names)))
    assert len(tables.marginals.binning.listed) == 40
    rows = rows_of(*drawn_from(tables, 0))
    apart = (pl.col("source").cast(int) - pl.col("target").cast(int)) % 20
    assert share(rows, apart.is_in([1, 19])) > 0.9


def test_the_other_pairs_keep_their_distances_where_coordinates_are_public(monkeypatch):
    monkeypatch.setattr(geography, "MOST_ZONES", 40)
    rng = np.random.default_rng(0)
    home = rng.integers(0, 200, 6000)
    real = (
        commuters(6000, [0])
        .head(6000)
        .with_columns(
            source=pl.Series(home).cast(pl.String),
            target=pl.Series((home + rng.integers(1, 20, 6000)) % 200).cast(pl.String),
        )
    )
    listed = {"node": list(map(str, range(200))), "lat": np.arange(200) / 100, "lon": [3.0] * 200}
    rows = rows_of(*drawn(with_nodes(dataset_of(real), listed, True)))
    apart = (pl.col("source").cast(int) - pl.col("target").cast(int)).abs()
    assert share(rows, apart < 25) > 0.8  # by chance alone, under a quarter


def test_stops_that_nobody_shares_give_a_clear_error():
    real = commuters(500).with_columns(source=pl.col("person").cast(pl.String))
    with pytest.raises(InputError, match="No node is shared widely enough"):
        drawn(dataset_of(real.with_columns(target=pl.col("source") + "'s work")))


def test_stored_tables_give_the_same_model_for_a_seed():
    tables = tables_of(dataset_of(commuters(500)))
    stored = Tables.from_bytes(tables.to_bytes())
    first, again, other = (
        rows_of(*drawn_from(*each)) for each in ((tables, 1), (stored, 1), (stored, 2))
    )
    assert first.equals(again)
    assert not first.equals(other)


def test_an_audit_keeps_a_tenth_of_whole_people_out_of_the_tables():
    dataset = dataset_of(commuters(3000, [0]))
    assert held_out_rows(dataset, tables_of(dataset).findings) is None
    tables = Tables.from_bytes(tables_of(dataset, epsilon=50.0, audit=True).to_bytes())
    kept_out = held_out_rows(dataset, tables.findings)
    people = dataset.rows["person"]
    assert not set(people.filter(kept_out)) & set(people.filter(~kept_out))
    assert 0.06 < kept_out.mean() < 0.14
    assert tables.marginals.volume.sum() == pytest.approx((~kept_out).sum() / 0.9, rel=0.01)
    another = replace(tables.findings, audit_key=tables.findings.audit_key ^ 1)
    assert (held_out_rows(dataset, another) != kept_out).any()


def test_false_starts_are_kept_though_round_trips_are_few():
    real, rng = commuters(1500, range(10)), np.random.default_rng(0)
    real = real.with_columns(pl.col("time") + rng.integers(60, size=len(real)))
    false_start = pl.Series(rng.random(len(real)) < 0.02)
    seconds = np.where(
        false_start, rng.uniform(1, 60, len(real)), rng.lognormal(6.4, 0.5, len(real))
    )
    real = real.with_columns(
        target=pl.when(false_start).then("source").otherwise("target"),
        end_time=pl.col("time") + seconds.round(),
    )
    rows = rows_of(*drawn(dataset_of(real), epsilon=1.5))
    loops, brief = pl.col("source") == pl.col("target"), pl.col("end_time") - pl.col("time") <= 60
    assert share(rows.filter(loops), brief) > 0.8
    assert share(rows.filter(~loops), brief) < 0.005


def test_the_few_long_trips_are_those_of_the_right_kind():
    real, rng = commuters(1000, range(20)), np.random.default_rng(0)
    casual = rng.random(len(real)) < 0.15
    seconds = rng.lognormal(np.where(casual, 7.1, 6.2), np.where(casual, 1.0, 0.4))
    kind = pl.Series(np.where(casual, "casual", "member"))
    real = real.with_columns(kind.alias("pass"), end_time=pl.col("time") + seconds.round())
    rows = rows_of(*drawn(dataset_of(real), epsilon=1.5))
    long = rows.filter(pl.col("end_time") - pl.col("time") > 1800)
    assert share(long, pl.col("pass") == "casual") > 0.85


def test_samples_with_no_dates_give_nobody_far_more_than_the_heaviest_user_has():
    rng = np.random.default_rng(0)
    person = np.arange(1500).repeat(rng.lognormal(1.5, 1.2, 1500).clip(1, 40).astype(int))
    ends = rng.choice(list("ABCDEF"), (2, len(person)))
    columns = {"person": person, "sample": np.arange(len(person)), "source": ends[0]}
    real = pl.DataFrame(columns | {"target": ends[1], "time": rng.random(len(person)).round(3)})
    samples = drawn(dataset_of(real, axis="plain"), epsilon=8.0)[1]
    assert np.quantile(np.bincount(samples.unit), 0.998) < 2 * 40
