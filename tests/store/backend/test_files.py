import random
import re

import pyarrow as pa
import pytest

from tests.client.relay import Relay
from tggan.store.backend import s3
from tggan.store.backend.files import PIECE_BYTES, Files
from tggan.store.settings import Settings


@pytest.fixture(params=["folder", "file url", "s3"])
def files(request, tmp_path):
    folder = tmp_path / "my files #1"
    url = {"folder": str(folder), "file url": folder.as_uri()}.get(request.param)
    return Files(Settings(home=tmp_path, storage_url=url or request.getfixturevalue("storage_url")))


def test_a_file_is_read_back_until_it_is_deleted(files):
    files.put("a/b", b"first")
    files.put("a/b", b"second")
    files.put("a/empty", b"")
    assert (files.get("a/b"), files.get("a/empty")) == (b"second", b"")
    files.delete("a/b")
    with pytest.raises(FileNotFoundError):
        files.get("a/b")


def test_any_range_of_a_file_written_in_pieces_can_be_read(files):
    content = bytes(range(251)) * 10_000
    assert files.put_pieces("big", [content[:7], b"", content[7:]], len(content)) == len(content)
    for start, stop in [(0, len(content)), (5, 6), (9, 9), (PIECE_BYTES - 1, 2 * PIECE_BYTES + 1)]:
        assert b"".join(files.pieces("big", start, stop)) == content[start:stop]


def test_a_result_with_no_bytes_is_still_a_file(files):
    assert files.put_pieces("nothing", [b""], 0) == 0
    assert files.get("nothing") == b""


def test_a_write_that_fails_halfway_leaves_no_file(files):
    def pieces():
        yield b"half"
        raise ValueError("no more")

    with pytest.raises(ValueError, match="no more"):
        files.put_pieces("results/half", pieces(), 4)
    assert files.names("results") == []


def test_deleting_a_folder_spares_one_whose_name_only_starts_the_same(files):
    for name in ("models/1/a", "models/1/deep/b", "models/10/a"):
        files.put(name, b"x")
    files.delete_folder("models/1")
    files.delete_folder("models/never")
    assert files.names("models") == ["models/10/a"]
    assert "models/10" in files.folders("models")


def test_a_folder_makes_the_round_trip(files, tmp_path):
    source = tmp_path / "source"
    source.mkdir()
    (source / "rows").write_bytes(b"123")
    files.put_folder("datasets/1", source)
    with files.seekable("datasets/1/rows") as file:
        file.seek(-2, 2)
        assert (file.read(1), file.seek(0), file.read()) == (b"2", 0, b"123")
    with pytest.raises(FileNotFoundError):
        files.seekable("datasets/1/none")


@pytest.fixture
def relay(object_storage, storage_url):
    with Relay(object_storage.port) as relay, pytest.MonkeyPatch.context() as patch:
        patch.setenv("AWS_ENDPOINT", relay.url)
        yield relay


def test_a_transfer_may_outlast_the_time_for_a_call_and_a_broken_read_resumes(
    relay, storage_url, tmp_path, monkeypatch
):
    monkeypatch.setattr(s3, "CALL_SECONDS", 0.3)
    files, content = (
        Files(Settings(home=tmp_path, storage_url=storage_url)),
        bytes(range(256)) * 8192,
    )
    relay.pause = 0.02  # for each 64 KiB at most, so either way takes twice the time for a call
    files.put("slow", content)
    relay.cuts = [len(content) * 3 // 4]
    assert files.get("slow") == content
    assert b"range: bytes=" in relay.heard


def test_many_small_reads_in_order_take_few_requests_and_stay_near_their_range(
    relay, storage_url, tmp_path
):
    files = Files(Settings(home=tmp_path, storage_url=storage_url))
    whole = pa.table({"n": range(1_000_000)})
    with pa.ipc.new_file(tmp_path / "rows", whole.schema) as writer:
        writer.write_table(whole, 1000)
    files.put("rows", tmp_path / "rows")

    with files.seekable("rows") as file:
        batches = map(pa.ipc.open_file(file).get_batch, range(300, 500))
        assert pa.Table.from_batches(batches) == whole.slice(300_000, 200_000)

    ranges = re.findall(rb"range: bytes=(\d+)-(\d+)", relay.heard)
    assert len(ranges) <= 8
    assert sum(int(last) - int(first) for first, last in ranges) < whole.nbytes / 2


def test_reads_in_any_order_give_the_files_own_bytes(files):
    rng = random.Random(0)
    content, at = rng.randbytes(1_000_000), 0
    files.put("any", content)
    with files.seekable("any") as file:
        for _ in range(200):
            at = max(at + rng.choice([0, 0, 0, 1, -1, 70_000, -300_000]), 0)
            wanted = content[at : at + (size := rng.choice([0, 1, 999, 65_536, 150_000]))]
            assert (file.seek(at), file.read(size)) == (at, wanted)
            at += len(wanted)


def test_parts_grow_so_that_a_large_file_needs_no_more_than_s3_takes(
    relay, storage_url, tmp_path, monkeypatch
):
    assert s3.part_bytes(5 << 40) * 10_000 >= 5 << 40
    monkeypatch.setattr(s3, "PART_BYTES", 5 << 20)
    monkeypatch.setattr(s3, "MOST_PARTS", 2)
    files, content = Files(Settings(home=tmp_path, storage_url=storage_url)), bytes(11 << 20)
    (tmp_path / "file").write_bytes(content)
    files.put("bytes", content)
    files.put("path", tmp_path / "file")
    files.put_pieces("pieces", [content[:9], content[9:]], len(content))
    assert sorted(re.findall(rb"partNumber=(\d+)", relay.heard)) == [b"1"] * 3 + [b"2"] * 3
    assert {files.size(name) for name in files.names("")} == {len(content)}
