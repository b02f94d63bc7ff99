"""People's hidden traits: a wide prior over them, and the profiles that they stand for."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np
from scipy.special import expit, ndtr

from tggan.model.core.arrays import Floats, Ints
from tggan.model.marginals.binning import Binning
from tggan.model.people.roster import Roster

GOLDEN = (5**0.5 - 1) / 2
# How far each standard normal trait follows two that lie behind them: how much somebody travels,
# and how much of that is a routine.
LOADINGS = {
    "tenure": (0.45, 0.1),
    "phase": (0, 0),
    "rate": (0.75, 0.3),
    "resting": (-0.2, -0.6),
    "burst": (-0.2, -0.2),
    "paused": (-0.3, -0.1),
    "pause": (0, 0),
    "intensity": (0.05, -0.3),
    "variety": (-0.4, -0.4),
    "out": (-0.1, -0.4),
    "back": (0, 0.3),
    "only_back": (0, 0),
    "regular": (0, 0.5),
    "punctual": (0.1, 0.7),
    "jitter": (0, -0.6),
    "explore": (-0.1, -0.6),
    "focus": (0, 0.6),
    "homely": (0, -0.2),
    "commute": (0, 0.5),
    "loops": (-0.4, -0.4),
    "chains": (0, -0.2),
    "pace": (-0.3, -0.3),
    "steady": (0, 0.3),
    **{f"weekday {day}": (0, 0) for day in range(7)},
}
NAMES = list(LOADINGS)
RELATIVE = (
    "phase",
    "rate",
    "resting",
    "out",
    "pace",
    "weekday",
)  # only their differences have an effect
RIDGE = 0.3
LONGEST_TENURE, HIGHEST_RATE = 1e6, 10.0  # in windows, and against a usual person's
KEPT_PHASE = 0.3  # in a copy, of where in their tenure the period falls
MUTATION = 0.3  # of a trait's spread, in the copies of a person


@dataclass(frozen=True)
class Candidates:
    """People from whom a roster is chosen."""

    traits: Floats  # (people, len(NAMES))
    district: Ints
    attributes: Ints  # (people, person attributes)

    @classmethod
    def drawn(
        cls, district: Ints, attributes: Ints, roaming: bool, rng: np.random.Generator
    ) -> Self:
        """Vehicles are `roaming`: they have no places or times of their own."""
        loadings = np.array(list(LOADINGS.values()))
        own = rng.standard_normal((len(district), len(NAMES))) * np.sqrt(1 - (loadings**2).sum(1))
        traits = rng.standard_normal((len(district), 2)) @ loadings.T + own
        if roaming:
            shifts = {
                "explore": 4,
                "punctual": -4,
                "regular": -4,
                "steady": -4,
                "tenure": 0.8,
                "rate": 0,
            }
            traits *= [
                1 if name in ("phase", "pause", "paused", "tenure") else 0.4 for name in NAMES
            ]
            traits += [shifts.get(name, 0) for name in NAMES]
        return cls(traits, district, attributes)

    def __len__(self) -> int:
        return len(self.traits)

    def take(self, which: Ints) -> Self:
        return type(self)(self.traits[which], self.district[which], self.attributes[which])

    def bred(self, weights: Floats, count: int, rng: np.random.Generator) -> Self:
        """Resample by weight. Somebody who is drawn again comes back a little changed."""
        order = np.lexsort((self.trait("rate"), self.district))
        totals = np.cumsum(weights[order])
        points = (np.arange(count) + rng.random()) / count * totals[-1]
        chosen = order[np.searchsorted(totals, points)]
        bred, again = self.take(chosen), np.flatnonzero(np.diff(chosen, prepend=-1) == 0)
        mean, spread = bred.traits.mean(0), bred.traits.std(0).clip(0.1)
        kept = mean + (bred.traits[again] - mean) * np.sqrt(1 - MUTATION**2 / 2)
        bred.traits[again] = kept + MUTATION * spread * rng.standard_normal(kept.shape)
        # Or else long stays at the period's edges could pass for short ones, and not so later on.
        phase = bred.trait("phase")
        phase[again] = KEPT_PHASE * phase[again] + np.sqrt(1 - KEPT_PHASE**2) * rng.standard_normal(
            len(again)
        )
        return bred

    def response(self, weights: Floats) -> Floats:
        """How far resampling by weight would move the traits: (1 + traits, traits).

        The first row is for their means, and the others are for their covariances.
        """
        centred, extra = self.traits - self.traits.mean(0), weights / weights.sum() - 1 / len(self)
        means = extra @ centred * [not name.startswith(RELATIVE) for name in NAMES]
        free = np.array([name != "phase" for name in NAMES])
        return np.vstack([means, (centred.T * extra) @ centred * np.outer(free, free)])

    def moved(self, response: Floats) -> Self:
        centred = self.traits - self.traits.mean(0)
        covariance = centred.T @ centred / len(self) + RIDGE * np.eye(len(NAMES))
        moves = response[0] + centred @ np.linalg.solve(covariance, response[1:]) / 2
        return replace(self, traits=self.traits + moves)

    def trait(self, name: str) -> Floats:
        return self.traits[:, NAMES.index(name)]

    def roster(self, binning: Binning, rng: np.random.Generator) -> Roster:
        trait, (first, last) = self.trait, binning.windows[[0, -1]]
        span = last - first + 1
        # Somebody who is there at a random time of their tenure, at some time in the period.
        tenure = np.exp(np.log(max(span, 30)) + 1.0 + 2.0 * trait("tenure")).clip(1, LONGEST_TENURE)
        joins = first - tenure + ndtr(trait("phase")) * (tenure + span - 1) + 0.5
        weekdays = np.exp(0.35 * self.traits[:, -7:])
        resting = np.exp(1.6 * trait("resting"))[:, None] ** binning.rest_day(np.arange(7))
        # With no ceiling, heavy users would travel every day, whatever their weekdays.
        rate, varying = 1 / (np.exp(-1.6 * trait("rate")) + 1 / HIGHEST_RATE), span > 1
        if not varying:  # one window shows no calendar, so everyone is there throughout
            joins, tenure = np.full(len(self), first - 1.0), np.full(len(self), LONGEST_TENURE)
        # Ranks and homes are spread evenly over each district's people, by level of use.
        spread = np.empty(len(self))
        spread[np.lexsort((rate, self.district))] = np.arange(len(self))

        def standard(values: Floats) -> Floats:
            centred = values - np.average(values, weights=rate**0.5)
            return np.asarray(centred / np.sqrt(np.average(centred**2, weights=rate**0.5) + 1e-9))

        habits = {
            "intensity": 0.65 * trait("intensity"),
            "variety": 0.75 * np.exp(0.35 * trait("variety")),
            "early": standard(trait("out")),
            "regular": 0.95 * expit(0.5 + 1.3 * trait("regular")),
            "back": ndtr(trait("back")).clip(max=0.9999),
            "only_back": expit(-0.7 + 1.2 * trait("only_back")),
            "punctual": expit(0.6 + 2.2 * trait("punctual")),
            "jitter": np.exp(-4.7 + 1.2 * trait("jitter")).clip(max=0.06),
            "explore": expit(-1.9 + 1.5 * trait("explore")),
            "focus": 2.0 * np.exp(0.4 * trait("focus")).clip(max=4),
            "homely": np.exp(0.7 + 0.8 * trait("homely")),
            "commute": np.exp(0.9 + 0.7 * trait("commute")),
            "loops": np.exp(1.3 * trait("loops")),
            "chains": np.exp(0.8 * trait("chains")),
            "pace": standard(trait("pace")),
            "steady": 0.9 * expit(0.8 + 0.8 * trait("steady")) * min(trait("pace").std(), 1),
            "home": spread * GOLDEN % 1,
        }
        return Roster(
            joins=joins,
            tenure=tenure,
            cycle=tenure + span,
            rates=rate[:, None] * weekdays * resting,
            burst=0.45 * np.exp(0.6 * trait("burst")).clip(max=3) * varying,
            paused=expit(-2.2 + 1.4 * trait("paused")) * varying,
            pause=np.exp(2.7 + 0.7 * trait("pause")).clip(2),
            rank=spread * 2**0.5 % 1,
            character=rng.integers(2**63, size=len(self)),
            attributes=self.attributes,
            habits={name: each.astype(np.float32) for name, each in habits.items()}
            | {"district": self.district},
        )
