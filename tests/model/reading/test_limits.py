import gzip
import tempfile

import pytest

from tggan.model.errors import TooLargeError
from tggan.model.reading import limits

CLEAN = "from,to,time\nA,B,1\n"


@pytest.mark.parametrize(
    ("file", "limit"),
    [
        (CLEAN + f"A,{'B' * 10_001},2\n", "10,000 characters"),
        (CLEAN + f"A,{'B' * 200_000},2\n", "100,000 characters"),
        (CLEAN + "A,B,1\n" * 300 + f"A,{'B' * 9_000_000},2\n", "100,000 characters"),
        ("a," * 501 + "\n" + "1," * 501 + "\n", "500 columns"),
        ("a," * 499 + "\n" * 3_000_000, "1,000,000,000 cells"),
        ('[{"a": ' + "[" * 100_000, "20 levels"),
        ('{"a":' * 100_000, "20 levels"),
        ("[{" + ",".join(f'"{key}": 1' for key in range(501)) + "}]", "500 columns"),
    ],
    ids=range(8),
)
def test_input_past_a_limit_is_refused_with_the_limit(refusal, file, limit):
    error = refusal(file)
    assert isinstance(error, TooLargeError)
    assert limit in str(error)


def test_brackets_within_json_text_are_no_nesting(upload):
    file = '[{"from": "\\\\", "to": "\\"' + "[" * 30 + '", "time": 1}]'
    assert upload(file).edges == [("\\", '"' + "[" * 30, 1)]


def test_a_file_that_unpacks_without_end_is_refused_early(refusal):
    bomb = gzip.compress(bytes(2**24)) * 8
    assert "500 times its size" in str(refusal(bomb))


@pytest.mark.parametrize("pack", [bytes, gzip.compress])
def test_rows_and_bytes_are_limited(refusal, monkeypatch, pack):
    file = pack((CLEAN + "A,B,1\n" * 200).encode())
    monkeypatch.setattr(limits, "ROWS", 100)
    assert "100 rows" in str(refusal(file))
    monkeypatch.setattr(limits, "BYTES", 1000)
    assert "1,000 bytes" in str(refusal(file))


def test_nothing_is_left_behind(upload, refusal, monkeypatch, tmp_path):
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path))
    upload(gzip.compress(CLEAN.encode()))
    refusal(gzip.compress(f"{CLEAN}A,B,2\nA,B,x\n".encode()))
    assert not list(tmp_path.iterdir())
