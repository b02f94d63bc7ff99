"""A file that is sent to a forecaster is read as its dataset was, however few its rows."""

from datetime import UTC, datetime

import pytest

from tggan.model.errors import InputError
from tggan.model.forecasting.events.reading import Reader
from tggan.model.options.reading import ReadOptions
from tggan.model.reading import read

HEAD = "source,target,time\n"


def instant(*parts):
    return datetime(*parts, tzinfo=UTC).timestamp()


@pytest.fixture
def file(tmp_path):
    def write(text):
        (tmp_path / "file").write_text(text)
        return tmp_path / "file"

    return write


# fmt: off
CASES = {
    "a counter that reaches the size of Unix times": (
        HEAD + "1,2,5000\n2,3,90000\n", {}, HEAD + "1,2,113740399\n", ("1", "2", 113740399)),
    "milliseconds": (
        HEAD + "a,b,1700000000000\nb,c,1700000001000\n", {}, HEAD + "a,b,5000\n", ("a", "b", 5)),
    "the day first": (
        HEAD + "a,b,25/03/2024 08:00\nb,c,26/03/2024 08:00\n", {},
        HEAD + "a,b,03/04/2024 09:00\n", ("a", "b", instant(2024, 4, 3, 9))),
    "the month first": (
        HEAD + "a,b,03/25/2024 08:00\nb,c,03/26/2024 08:00\n", {},
        HEAD + "a,b,03/04/2024 09:00\n", ("a", "b", instant(2024, 3, 4, 9))),
    "its own names, in another order": (
        "x;y;z\na;b;1\nb;c;2\n", {"source": "1", "target": "0", "time": "z"},
        "z;x;y\n7;a;b\n", ("b", "a", 7)),
    "the plain names, despite its settings": (
        "a\tb\t1\nb\tc\t2\n", {"separator": "tab", "header": False},
        HEAD + "a,b,7\n", ("a", "b", 7)),
    "no header, with the time first": (
        "20 1 2\n40 2 3\n60 3 1\n80 1 2\n", {}, "100 5 6\n", ("5", "6", 100)),
    "a date and a clock time": (
        "from,to,date,time\na,b,25/03/2024,08:00\nb,c,26/03/2024,09:00\n", {},
        "from,to,date,time\na,b,03/04/2024,09:00\n", ("a", "b", instant(2024, 4, 3, 9))),
    "local time": (
        HEAD + "a,b,2024-07-01 08:00\nb,c,2024-07-02 08:00\n", {"timezone": "Europe/Berlin"},
        HEAD + "a,b,2024-12-01 09:00\n", ("a", "b", instant(2024, 12, 1, 8))),
    "the hour that a clock change repeats": (
        HEAD + "a,b,2024-07-01 08:00\nb,c,2024-07-02 08:00\n", {"timezone": "Europe/Berlin"},
        HEAD + "a,b,2024-10-27T02:10:00+01:00\n", ("a", "b", instant(2024, 10, 27, 1, 10))),
    "whole numbers written as floats": (
        HEAD + "1,2,1\n2,3,2\n", {}, HEAD + "1.0,2.0,3\n", ("1", "2", 3)),
    "a bipartite graph": (
        "% bip unweighted\n1 1 1 1700000000\n2 1 1 1700000009\n", {},
        HEAD + "2,7,1700000010\n", ("2", "target_7", 1700000010)),
    "taps": (
        "card_id,station,time\n1,a,2024-07-01 08:00\n1,b,2024-07-01 09:00\n", {},
        "card_id,station,time\n2,b,2024-07-02 08:00\n2,c,2024-07-02 09:00\n",
        ("b", "c", instant(2024, 7, 2, 8))),
}
# fmt: on


@pytest.mark.parametrize(("first", "options", "later", "edge"), CASES.values(), ids=CASES)
def test_a_later_file_is_read_as_the_dataset_was(file, first, options, later, edge):
    reader = Reader.of(read(file(first), ReadOptions(**options))[0])
    assert reader.edges(file(later)).rows() == [edge]


@pytest.mark.parametrize(
    ("later", "message"),
    [
        ("from,to\n1,2\n", 'needs the columns "source", "target", "time"'),
        (HEAD + "a,b,2024-07-01 08:00\n", "holds dates, but the forecaster's data has plain"),
        (HEAD + "a,b,3\na,,4\n", 'line 3: Column "target" is empty'),
        (HEAD + "a,b,3\n" * 20 + "a,b,soon\n", 'line 22: Column "time" is not a number'),
        (HEAD + "a,b,3\n" * 20 + "a,b,inf\n", "line 22"),
    ],
)
def test_a_row_that_cannot_be_scored_is_never_left_out(file, later, message):
    reader = Reader.of(read(file(HEAD + "a,b,1\nb,c,2\n"), ReadOptions(skip_bad_rows=True))[0])
    with pytest.raises(InputError, match=message):
        reader.triples(file(later))
