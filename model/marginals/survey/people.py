"""Count whole people by what can be seen of them. A person is one cell of each table."""

from itertools import combinations

import numpy as np

from tggan.model.marginals.profiles import PREFIX
from tggan.model.marginals.sampling.factors import Segments
from tggan.model.marginals.survey.counter import Survey

# Each is counted by the person's level of use. The weights share out the allowance.
TRAITS = {
    "joined": 0.8,
    "left": 0.8,
    "stayed": 0.8,
    "weeks": 0.5,
    "longest_gap": 0.5,
    "resting": 1.5,
    "a_day": 0.7,
    "start": 0.6,
    "spread": 1.5,
    "places": 1.5,
    "favourite": 1.5,
    "at_home": 0.6,
    "loops": 0.6,
    "home": 0.3,
}
RELATED = [
    "joined left",
    "weeks longest_gap",
    *map(
        " ".join, combinations(("resting", "start", "spread", "favourite", "at_home", "a_day"), 2)
    ),
    "places favourite",
    "places at_home",
    "loops resting",
    "loops favourite",
    "joined resting",
]
MOST_RELATED = ["start spread", "spread a_day", "favourite a_day", "resting a_day"]
PEOPLE_FOR_MOST_RELATED, PEOPLE_FOR_RELATED = 4000, 30_000  # for each `Counter.noise`


def count_people(survey: Survey) -> None:
    counter, binning = survey.counter, survey.binning
    plenty = counter.people > PEOPLE_FOR_RELATED * counter.noise and counter.people > 1000
    levels = np.arange(1, 7) / 7 if plenty else np.array([0.2, 0.45, 0.75])
    survey.settle(levels=np.unique(np.ceil(counter.activity(levels)).clip(2)).astype(np.int64))
    weights = {"trips": 1.2, "busiest_week": 1.0}
    weights |= {f"level {trait}": weight for trait, weight in TRAITS.items()}
    if len(binning.typical):
        weights["level pace"] = 0.3
    if plenty:
        weights |= dict.fromkeys(RELATED, 0.3)
    elif counter.people > PEOPLE_FOR_MOST_RELATED * counter.noise:
        weights |= dict.fromkeys(MOST_RELATED, 0.7)
    for number in Segments(binning).attributes:
        traits = ("level", "resting", "home", *(("start", "weeks", "loops") if plenty else ()))
        weights |= {f"group:{number} {trait}": 0.3 for trait in traits}
    share = survey.shares["people"] / sum(weights.values())
    shares = {PREFIX + table: share * weight for table, weight in weights.items()}
    survey.tables |= counter.count_people(survey.binning, shares)
