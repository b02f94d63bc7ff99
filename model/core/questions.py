"""The questions that the report grades, and how large an error each may have.

A use, such as "Busy and quiet dates", is good only if all of its questions are. The report
measures the errors on real rows, in `evaluation/questions/`.
"""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Literal

Grade = Literal["good", "fair", "poor", "too_little_data"]
Group = Literal["trips", "people"]

BEST_FIRST: tuple[Grade, ...] = ("good", "too_little_data", "fair", "poor")
# Other real people, as many as all, would be off by the square root of 2 times a half's error.
BY_CHANCE, BEYOND_CHANCE = 1.6, 2.0
MOST_EXCUSED = 1.5  # times a question's `good`, by chance
NEGLIGIBLE = 0.02  # an error that changes no decision
QUIET_DATE = 0.05  # of the usual volume; a quieter date's error is relative to this much

# Uses and titles take the data's own words: edges, nodes, people, person, window and attribute.
USES = {
    "volume": "The total number of {edges}",
    "hour": "Peaks and lulls through the day",
    "weekday": "Differences between weekdays",
    "period": "Busy and quiet dates",
    "nodes": "How busy each of the {nodes} is",
    "nodes_in_time": "When each of the {nodes} is busy",
    "balance": "Net flow at each of the {nodes}, by time of day",
    "pairs": "Flows between pairs of {nodes}",
    "pairs_in_time": "Flows between pairs of {nodes}, by time of day",
    "duration": "How long {edges} last",
    "travel_times": "Travel times between pairs of {nodes}",
    "length": "The number of {edges} for each {person} in a {window}",
    "chains": "Chained and return {edges}",
    "attribute": "The spread of “{attribute}”",
    "attributes_by_node": "How attributes differ between {nodes}",
    "attributes_by_hour": "How attributes differ through the day",
    "attributes_by_duration": "How attributes go with durations",
    "attributes_together": "How attributes go with each other",
    "use": "Light and heavy use: {edges} for each {person}",
    "active": "Active {people} by week",
    "retention": "Retention, or who comes back",
    "regularity": "Regularity: each {person}'s own {nodes} and times",
}


@dataclass(frozen=True)
class Question:
    """Up to an error of `good` the answer is good, and up to `fair` it is roughly right."""

    use: str
    title: str
    good: float
    fair: float
    group: Group = "trips"
    summarised: bool = True  # whether it counts in its group's summary figure

    def grade(self, error: float, half: float = 0) -> Grade:
        """`half` is the error of a random half of the real people."""
        if error <= max(self.good, min(BY_CHANCE * half, MOST_EXCUSED * self.good)):
            return "good"
        if error <= self.fair:
            return "fair" if error > BY_CHANCE * half else "too_little_data"
        return "poor" if error > BEYOND_CHANCE * half else "too_little_data"


def worst(grades: Iterable[Grade]) -> Grade:
    return max(grades, key=BEST_FIRST.index)


def _check(use: str, title: str, good: float, fair: float) -> Question:
    """It catches a fault that a use's other questions would pass."""
    return Question(use, title, good, fair, summarised=False)


def _of_people(use: str, title: str, good: float, fair: float) -> Question:
    return Question(use, title, good, fair, "people")


QUESTIONS = {
    "volume": _check("volume", "Total {edges}", 0.05, 0.15),
    "hours": Question("hour", "Hours of the week", 0.06, 0.15),
    "weekdays": _check("weekday", "Weekdays", 0.025, 0.08),
    "dates": Question("period", "Dates", 0.04, 0.10),
    "worst_date": _check("period", "The date that is furthest off", 0.35, 0.6),
    "nodes": Question("nodes", "Departures from {nodes}", 0.06, 0.15),
    "arrivals": _check("nodes", "Arrivals at {nodes}", 0.06, 0.15),
    "missing_nodes": _check("nodes", "Missing {nodes}", 0.05, 0.15),
    "nodes_by_hour": Question("nodes_in_time", "Departures by hour", 0.12, 0.25),
    "nodes_by_month": Question("nodes_in_time", "Departures by four weeks", 0.10, 0.20),
    "morning_balance": Question("balance", "Net flow on weekday mornings", 0.3, 0.6),
    "balance": _check("balance", "Net flow by time of day", 0.4, 0.7),
    "pairs": Question("pairs", "Flows", 0.15, 0.35),
    "loops": Question("pairs", "Round {edges}", 0.03, 0.08),
    "pairs_by_hour": Question("pairs_in_time", "Flows by time of day", 0.2, 0.4),
    "durations": Question("duration", "Durations", 0.05, 0.12),
    "long_trips": Question("duration", "Long {edges}", 0.15, 0.4),
    "travel_times": Question("travel_times", "Travel time by pair", 0.12, 0.25),
    "lengths": _check("length", "A {window}'s {edges} for each {person}", 0.04, 0.12),
    "chains": _check("chains", "Chains and returns", 0.04, 0.12),
    "attribute": _check("attribute", "Shares of {attribute}", 0.025, 0.08),
    "attribute_variety": _check("attribute", "Rarer values of {attribute}", 0.2, 0.5),
    "attribute_by_node": Question("attributes_by_node", "{attribute} by {nodes}", 0.12, 0.25),
    "attribute_by_hour": Question("attributes_by_hour", "{attribute} by hour", 0.08, 0.2),
    "attribute_by_duration": Question(
        "attributes_by_duration", "{attribute} by duration", 0.06, 0.15
    ),
    "attribute_pairs": _check("attributes_together", "{attribute}", 0.06, 0.15),
    "node_link": _check("attributes_by_node", "Link of {attribute} to {nodes}", 0.5, 0.75),
    "hour_link": _check("attributes_by_hour", "Link of {attribute} to hours", 0.5, 0.75),
    "duration_link": _check(
        "attributes_by_duration", "Link of {attribute} to durations", 0.5, 0.75
    ),
    "attribute_link": _check("attributes_together", "Link of {attribute}", 0.5, 0.75),
    "trips_each": _of_people("use", "Number of {edges} for each {person}", 0.06, 0.15),
    "weekly_caps": _of_people("use", "Share of {edges} over a weekly cap", 0.08, 0.2),
    "active": _of_people("active", "Active {people} by week", 0.06, 0.15),
    "retention": _of_people("retention", "Retention", 0.08, 0.2),
    "nodes_each": _of_people("regularity", "Number of {nodes} for each {person}", 0.08, 0.2),
    "favourite_pair": _of_people("regularity", "Share of the favourite pair", 0.08, 0.2),
    "punctuality": _of_people("regularity", "Punctuality", 0.08, 0.2),
    "weekends": _of_people("regularity", "Share of weekends", 0.08, 0.2),
}
