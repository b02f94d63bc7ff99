import pytest

from tggan.model.core.dataset import FORMAT, Dataset
from tggan.model.errors import InputError


def test_a_later_format_asks_for_an_upgrade_whatever_its_fields(tmp_path):
    (tmp_path / "dataset.json").write_text(f'{{"format": {FORMAT + 1}, "columns": []}}')
    with pytest.raises(InputError, match="Upgrade"):
        Dataset.load(tmp_path)
