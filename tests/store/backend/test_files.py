import pytest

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
    assert files.put_pieces("big", [content[:7], b"", content[7:]]) == len(content)
    for start, stop in [(0, len(content)), (5, 6), (9, 9), (PIECE_BYTES - 1, 2 * PIECE_BYTES + 1)]:
        assert b"".join(files.pieces("big", start, stop)) == content[start:stop]


def test_a_result_with_no_bytes_is_still_a_file(files):
    assert files.put_pieces("nothing", [b""]) == 0
    assert files.get("nothing") == b""


def test_a_write_that_fails_halfway_leaves_no_file(files):
    def pieces():
        yield b"half"
        raise ValueError("no more")

    with pytest.raises(ValueError, match="no more"):
        files.put_pieces("results/half", pieces())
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
