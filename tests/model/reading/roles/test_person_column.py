"""What the guarantee needs of the reader."""

import pytest

from tggan.model.errors import InputError
from tggan.model.options.reading import ReadOptions
from tggan.model.reading import read

TRIPS = "card_id,origin,destination,time\n" + "".join(
    f"c{row % 9},a,b,2024-05-06 08:{row:02}\n" for row in range(50)
)


@pytest.fixture
def dataset_of(tmp_path):
    def read_text(text, **options):
        (tmp_path / "upload").write_text(text)
        return read(tmp_path / "upload", ReadOptions(**options))[0]

    return read_text


def test_a_rider_who_is_named_as_the_sample_is_still_a_person(dataset_of):
    (person,) = dataset_of(TRIPS, sample="card_id").layout.having("person")
    assert person.name == "card_id"


@pytest.mark.parametrize("person", [None, "none"])
def test_riders_ids_cannot_be_an_attribute(dataset_of, person):
    with pytest.raises(InputError, match="people's ids"):
        dataset_of(TRIPS, attributes="card_id", person=person)


def test_one_persons_tap_changes_nobody_elses_trips(dataset_of):
    years = [2024] * 30 + [2004] * 10
    taps = "card_id,place,time\n" + "".join(
        f"c{card},a,{year}-05-06 08:00\nc{card},b,{year}-05-06 09:00\n"
        for card, year in enumerate(years)
    )
    for text in (taps, taps + "z,a,2004-05-06 08:00\n"):
        assert len(dataset_of(text, place="place").rows) == len(years)
