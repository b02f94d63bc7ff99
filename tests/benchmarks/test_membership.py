import pytest

from benchmarks.membership import City, evidence, neighbours
from tggan.model.privacy.accounting.request import PrivateRequest


def test_without_noise_every_step_tells_the_truth_and_together_no_more_than_was_charged():
    request = PrivateRequest("person", 10, 1e-6)
    pair = neighbours(City(people=500, days=7, stops=3, public_stops=True))

    ratios = evidence(pair, True, request, noisy=False)

    assert any("round 2" in step for step in ratios)
    assert min(ratios.values()) >= 0
    # A step's ratio is then its cost times the square of the share of its bound that was used.
    assert sum(ratios.values()) == pytest.approx(0.6 * request.cost.rho, abs=0.4 * request.cost.rho)
