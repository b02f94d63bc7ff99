from dataclasses import dataclass

import pytest

from tggan.model.core.dataset import Dataset
from tggan.model.errors import InputError
from tggan.model.options.reading import ReadOptions
from tggan.model.reading import Summary, read
from tggan.model.time import restyle


@dataclass
class Upload:
    dataset: Dataset
    summary: Summary

    @property
    def roles(self):
        return {column.name: column.role for column in self.summary.columns}

    @property
    def edges(self):
        return self.dataset.rows.select("source", "target", "time").rows()

    @property
    def output(self):
        """The rows as a download would spell them."""
        return restyle(self.dataset.rows, self.dataset.layout)

    @property
    def notes(self):
        return " ".join(self.summary.notes)

    def shown(self, column):
        return [row[column] for row in self.summary.preview]


@pytest.fixture(scope="session")
def save(tmp_path_factory):
    path = tmp_path_factory.mktemp("upload") / "file"

    def save(content):
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return path

    return save


@pytest.fixture(scope="session")
def upload(save):
    return lambda content, **options: Upload(*read(save(content), ReadOptions(**options)))


@pytest.fixture(scope="session")
def refusal(upload):
    def refusal(content, **options):
        with pytest.raises(InputError) as caught:
            upload(content, **options)
        return caught.value

    return refusal
