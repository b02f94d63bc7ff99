"""Datasets of several files in a plain folder, with no database."""

import secrets
import shutil
from dataclasses import replace

import polars as pl

from tggan.model.options.reading import ReadOptions
from tggan.model.parts.changing import Draft, Storage


def sent(folder, content):
    path = folder / f"sent-{secrets.token_hex(4)}"
    content = content.write_csv() if isinstance(content, pl.DataFrame) else content
    path.write_bytes(content.encode() if isinstance(content, str) else content)
    return path


def first_file(folder, content, **options):
    storage = Storage(
        open=lambda name: (folder / name).open("rb"),
        put=lambda name, source: shutil.copytree(source, folder / name),
        new_folder=lambda: f"stored-[{secrets.token_hex(4)}]",
        new_file_id=lambda: secrets.token_hex(4),
        scratch=folder,
    )
    draft = Draft.read(storage, b"secret", sent(folder, content), "first", ReadOptions(**options))
    return replace(draft, files=replace(draft, files=()).adding(draft.files).files)


def with_file(draft, content, **options):
    options = replace(draft.stored.description.options, **options)
    later = draft.with_later(sent(draft.storage.scratch, content), "later", options)
    return replace(draft, files=draft.adding(later.files[len(draft.files) :]).files)


def summary(draft):
    return draft.adding([]).summary


def loaded(draft, period=None):
    return replace(draft.stored, period=period).load()
