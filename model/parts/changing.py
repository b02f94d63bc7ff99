"""Make a dataset of files, add to it, and remove a file or a person.

Nothing stored is changed: each step writes new folders, and gives the contents that name them.
"""

import hashlib
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from pathlib import Path, PurePosixPath
from tempfile import TemporaryDirectory
from typing import BinaryIO

import numpy as np
import polars as pl

from tggan.model.core.dataset import ENDS, Dataset
from tggan.model.core.pseudonyms import id_keys
from tggan.model.errors import InputError
from tggan.model.options.reading import ReadOptions
from tggan.model.parts.contents import Contents, File, contents_of, shown_span
from tggan.model.parts.description import FORMAT, Description, Part
from tggan.model.parts.stored import StoredDataset, only_used
from tggan.model.parts.writing import write_part
from tggan.model.reading import later_files, limits
from tggan.model.reading.edge_list import Upload, read_upload
from tggan.model.reading.errors import ReadError, quoted, which_sheet_error
from tggan.model.reading.formats.unpacking import extract, tables_in_zip
from tggan.model.reading.ids import pseudonyms_of
from tggan.model.reading.summary import Summary, preview
from tggan.model.time.windows import choose_timeline


class RepeatedFileError(InputError):
    """A file that would add nothing."""


@dataclass(frozen=True)
class Storage:
    """Where one dataset's folders go."""

    open: Callable[[str], BinaryIO]
    put: Callable[[str, Path], None]  # a folder's name, and its files
    new_folder: Callable[[], str]
    new_file_id: Callable[[], str]
    scratch: Path

    @contextmanager
    def writing(self) -> Iterator[tuple[str, Path]]:
        with TemporaryDirectory(dir=self.scratch) as target:
            folder = self.new_folder()
            yield folder, Path(target)
            self.put(folder, Path(target))


@dataclass(frozen=True)
class Draft:
    """A dataset's description and files, which no row may name yet."""

    storage: Storage
    secret: bytes
    folder: str
    files: tuple[File, ...] = ()

    @classmethod
    def of(cls, storage: Storage, secret: bytes, upload: Upload, name: str, digest: str) -> "Draft":
        """Of a first file that was read with the secret."""
        first = upload.dataset
        described = Description(
            FORMAT,
            first.layout,
            first.options,
            has_nodes=False,
            nodes_public=False,
            undecided=first.undecided,
            precedent=upload.precedent,
            timeline=choose_timeline(first),
        )
        with storage.writing() as (folder, target):
            described.write(target, first.node_list)
        draft = cls(storage, secret, folder)
        return draft._with(first, upload.summary, name, digest)

    @classmethod
    def read(
        cls, storage: Storage, secret: bytes, path: Path, name: str, options: ReadOptions
    ) -> "Draft":
        draft = None
        with _tables(path, name, options.sheet, storage.scratch) as tables:
            for table, title in tables:
                if draft is None:
                    upload = read_upload(table, options, secret)
                    draft = cls.of(storage, secret, upload, title, digest_of(table))
                    del upload
                else:
                    draft = draft._with_later(table, title, options)
        assert draft is not None
        return draft

    @property
    def stored(self) -> StoredDataset:
        return StoredDataset(self.storage.open, self.folder, [file.part for file in self.files])

    def with_later(self, path: Path, name: str, options: ReadOptions) -> "Draft":
        """With a further file, or with each table of a zip."""
        draft = self
        with _tables(path, name, options.sheet, self.storage.scratch) as tables:
            for table, title in tables:
                draft = draft._with_later(table, title, options)
        return draft

    def adding(self, files: Sequence[File]) -> Contents:
        """These files have been written, but not counted."""
        for at, file in enumerate(files):
            _check_new(file.digest, [*self.files, *files[:at]])
        rows = sum(file.part.rows for file in (*self.files, *files))
        limits.check(rows, limits.DATASET_ROWS, "The dataset would have more than {} rows", _FULL)
        contents = contents_of(self.stored, [*self.files, *files], [])
        for file in contents.files[len(self.files) :]:
            if not file.part.added.edges:
                raise RepeatedFileError(
                    f"The dataset has every row of {quoted(file.name)}, so it was not added."
                )
        return contents

    def without_file(self, file_id: str) -> Contents:
        gone = [file.part for file in self.files if file.id == file_id]
        return contents_of(self.stored, [file for file in self.files if file.id != file_id], gone)

    def without_person(self, person: str) -> Contents | None:
        """None if no file has them. A file that has no one else goes too."""
        stored, person = self.stored, person.strip()
        (key,) = pseudonyms_of(pl.Series([person]), self.secret)
        files, changed = [], []
        for file in self.files:
            if not stored.layout.person_is_node and key not in stored.keys(file.part, "people"):
                files.append(file)
                continue
            dataset = replace(stored, parts=[file.part]).load()
            theirs = id_keys(dataset, "person") == key
            for end in ENDS * stored.layout.person_is_node:
                theirs |= (dataset.rows[end].cast(pl.String) == person).to_numpy()
            if not theirs.any():
                files.append(file)
                continue
            changed.append(file.part)
            if not theirs.all():
                dataset = replace(dataset, rows=only_used(dataset.rows.filter(~theirs)))
                files.append(self._rewritten(file, dataset, person))
        if not files:
            raise InputError("The dataset has no one else's rows. Delete the dataset.", "person")
        return contents_of(stored, files, changed) if changed else None

    def _with_later(self, path: Path, name: str, options: ReadOptions) -> "Draft":
        limits.check(len(self.files) + 1, limits.FILES, "There would be more than {} files", _FULL)
        stored, digest = self.stored, digest_of(path)
        _check_new(digest, self.files)
        like = stored.description.precedent
        assert like is not None
        try:
            upload = read_upload(path, options, self.secret, like)
        except ReadError as error:
            as_first = later_files.order_of_dates(options, stored.layout)
            if error.field != "day_first" or not error.meanings or as_first is None:
                raise
            upload = read_upload(path, as_first, self.secret, like)
        later_files.check_nodes(upload.dataset, stored.vocabularies(stored.parts[-1])["source"])
        if upload.respelled is not None:
            people = stored.keys(stored.parts[-1], "people")
            later_files.check_people(stored.layout, upload.respelled, people)
        earlier = np.array([time for part in stored.parts for time in (part.first, part.last)])
        dataset = later_files.in_time_of(upload.dataset, like.absolute, stored.layout, earlier)
        times = dataset.rows["time"].to_numpy()
        for part in stored.parts if stored.layout.axis == "calendar" else ():
            alike = later_files.on_minutes(np.array(part.spans)) == later_files.on_minutes(times)
            if not alike and part.first <= times.max() + 60 and times.min() <= part.last:
                later_files.check_seconds(dataset, replace(stored, parts=[part]).load())
        return self._with(replace(dataset, options=options), upload.summary, name, digest)

    def _with(self, dataset: Dataset, summary: Summary, name: str, digest: str) -> "Draft":
        file = File(self.storage.new_file_id(), name, digest, self._write(dataset), summary)
        return replace(self, files=(*self.files, file))

    def _rewritten(self, file: File, dataset: Dataset, person: str) -> File:
        """The summary shows rows, and its notes may show an id."""
        part, stored = self._write(dataset), self.stored
        assert stored.description.precedent is not None
        summary = replace(
            file.summary,
            **shown_span(stored, [part]),  # type: ignore[arg-type]
            preview=preview(dataset, stored.description.precedent.absolute),
            notes=[note for note in file.summary.notes if quoted(person) not in note],
            choices=tuple(
                choice
                for choice in file.summary.choices
                if person not in choice.get("anonymous_ids", "").split(",")
            ),
        )
        return replace(file, part=part, summary=summary)

    def _write(self, dataset: Dataset) -> Part:
        with self.storage.writing() as (folder, target):
            return write_part(dataset, target, folder)


_FULL = "Remove its oldest files, or start another dataset."


def digest_of(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def _check_new(digest: str, files: Sequence[File]) -> None:
    if same := next((file for file in files if file.digest == digest), None):
        raise RepeatedFileError(
            f"The dataset has this file already, as {quoted(same.name)}, so it was not added."
        )


@contextmanager
def _tables(
    path: Path, name: str, sheet: str | None, scratch: Path
) -> Iterator[Iterator[tuple[Path, str]]]:
    """The file itself or, one at a time and by name, the tables of a zip that has several."""
    members = tables_in_zip(path, sheet)
    if len(members) < 2:
        yield iter([(path, name)])
        return
    limits.check(len(members), limits.FILES, "The zip holds more than {} files", "Join them.")
    reading = ""

    def extracted(target: Path) -> Iterator[tuple[Path, str]]:
        nonlocal reading
        for reading in sorted(members):
            extract(path, reading, target)
            yield target, quoted(PurePosixPath(reading).name, 100)[1:-1]

    with TemporaryDirectory(dir=scratch) as folder:
        try:
            yield extracted(Path(folder, "table"))
        except InputError as error:
            error.args = (f"In {quoted(reading)} of the zip: {error}",)
            if isinstance(error, ReadError) and (error.columns or not error.options):
                several = f"{error} The zip holds several files, and not all may be edges"
                raise which_sheet_error(several, members) from None
            raise
