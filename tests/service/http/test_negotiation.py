import pytest
from hypothesis import given
from hypothesis import strategies as st

from tggan.service.downloads.response import attachment
from tggan.service.http.negotiation import byte_range
from tggan.service.http.problems import Problem


@given(st.integers(0, 50), st.integers(0, 50), st.integers(0, 50))
def test_a_range_is_the_part_of_the_file_that_it_overlaps(first, more, size):
    header = f"bytes={first}-{first + more}"
    if first < size:
        assert byte_range(header, size) == range(size)[first : first + more + 1]
    else:
        with pytest.raises(Problem):
            byte_range(header, size)


@pytest.mark.parametrize("header", [None, "bytes=-", "bytes=5-2", "bytes=0-1,4-5", "rows=0-1"])
def test_an_odd_range_gets_the_whole_file(header):
    assert byte_range(header, 10) is None


@given(st.text(st.characters(codec="utf-8")))
def test_a_name_stays_a_name_in_a_header(name):
    header = attachment(f'{name}"\r\n;.csv')["Content-Disposition"]
    assert header.isascii()
    assert header.isprintable()
    assert (header.count('"'), header.count(";")) == (2, 2)
