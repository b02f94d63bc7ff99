"""The privacy officer's page, as a browser prints it."""

import re
from datetime import UTC, datetime

import pytest

from tggan.model.core.questions import USES
from tggan.model.core.timeline import DAY
from tggan.model.privacy.release.guarantee import Accuracy, Expectation, Guarantee
from tggan.model.privacy.release.page import Release, render
from tggan.model.privacy.release.protection import Protection
from tggan.model.privacy.release.statement import PopulationTotal, private_statement

WORDS = {"edges": "trips", "nodes": "stops", "people": "people", "person": "person"}


@pytest.mark.parametrize("paper", ["A4", "Letter"])
def test_it_is_one_sheet_even_with_eight_attributes_and_no_use_that_is_fit(window, paper):
    uses = {
        use.format(**WORDS, window="day", attribute=f"attribute {number}")
        for use in USES.values()
        for number in range(8)
    }
    expected = tuple(Expectation(use, "Departures by hour", 0.5, False) for use in sorted(uses))
    accuracy = Accuracy(121, True, True, DAY, True, 100, 40, 1400, True, 0.02)
    guarantee = Guarantee("person", 3, 1e-6, (), accuracy, True, expected)
    protection = Protection("person", "card_id", 'one person in column "card_id"', "Several ids.")
    total = PopulationTotal("default", 2.67)
    statement = private_statement(guarantee, protection, total)
    release = Release("city@1", datetime.now(UTC), statement, ["planning"], True, total)

    with window.new_page() as page:
        page.set_content(render(release))
        assert "stated at a larger delta" in page.inner_text("body")
        assert len(re.findall(rb"/Type /Page\b", page.pdf(format=paper))) == 1
