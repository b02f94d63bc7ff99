"""Files of many riders in each format, and the votes on their layout."""

import csv
import io
import json
import random
from datetime import datetime, timedelta

import polars as pl
import xlsxwriter

from tggan.model.core.dataset import UnitRows
from tggan.model.core.shards import Shards
from tggan.model.options.reading import ReadOptions
from tggan.model.privacy.accounting.cost import Cost
from tggan.model.privacy.measurement.curator import WHOLE, Curator
from tggan.model.privacy.measurement.layout import vote_layout
from tggan.model.reading import read

FIRST = datetime(2024, 3, 24, 6)  # a week before Europe's clocks change


def trips(people=120, each=2, time="{:%Y-%m-%d %H:%M}".format, node=str, **further):
    """Records of text. Each further column is a function of a trip's number, start and source."""
    draw = random.Random(0)
    records = []
    for number in range(people * each):
        at = FIRST + timedelta(days=draw.randrange(14), minutes=draw.randrange(900))
        source = draw.randrange(1, 6)
        record = {"rider_id": f"P{number % people}", "origin": node(source)}
        record |= {"destination": node(draw.randrange(1, 6)), "start_time": time(at)}
        records.append(record | {name: cell(number, at, source) for name, cell in further.items()})
    return records


def written(records, kind="csv", names=None):
    """Only JSON has room for keys beyond `names`, which are the header."""
    names = names or list(records[0])
    rows = [[record.get(name) for name in names] for record in records]
    file = io.BytesIO()
    if kind == "ndjson":
        return "".join(json.dumps(record) + "\n" for record in records).encode()
    if kind in ("json", "document"):
        return json.dumps(records if kind == "json" else {"trips": records}).encode()
    if kind == "parquet":
        pl.DataFrame(rows, dict.fromkeys(names, pl.String), orient="row").write_parquet(file)
    elif kind == "xlsx":
        with xlsxwriter.Workbook(file, {"in_memory": True}) as workbook:
            sheet = workbook.add_worksheet()
            for number, row in enumerate([names, *rows]):
                sheet.write_row(number, 0, row)
    else:
        text = io.StringIO()
        csv.writer(text).writerows(rows if kind == "headerless" else [names, *rows])
        file.write(text.getvalue().encode())
    return file.getvalue()


def uploaded(folder, content, **options):
    (folder / "file").write_bytes(content)
    return read(folder / "file", ReadOptions(**options))[0]


class Replaying(Curator):
    """Keeps each exact sum. It answers with those, or with the answers of an earlier curator."""

    def __init__(self, earlier=None):
        super().__init__(Cost(50.0, 1e-7))
        self.sums = {}
        self.answers = earlier.sums if earlier else self.sums

    def add_noise(self, name, sums, gaussian):
        self.sums[name] = sums
        return self.answers[name]

    def keep_heavy(self, name, sums, selection):
        self.sums[name] = sums
        return self.answers[name].filter(pl.col("weight") > 5 * WHOLE)


def voted(dataset, curator=None, units=None):
    unit = dataset.rows["person"].cast(pl.Int64).to_numpy()
    whole = Shards.of(UnitRows(dataset, unit))
    shards = vote_layout(curator or Replaying(), whole, units or len(set(unit)))
    return shards.read(0, lambda shard: shard.dataset)
