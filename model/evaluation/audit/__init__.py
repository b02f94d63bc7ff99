"""The leak audit: copied journeys and people, membership inference, and the closest record."""

from dataclasses import replace

import numpy as np
import polars as pl

from tggan.model.core.dataset import ENDS
from tggan.model.evaluation.audit.attacks import closeness, membership
from tggan.model.evaluation.audit.copies import copies
from tggan.model.evaluation.audit.journeys import Journeys, key_of
from tggan.model.evaluation.audit.levels import levels
from tggan.model.evaluation.audit.people import copied_people
from tggan.model.evaluation.comparison import Comparison
from tggan.model.evaluation.report import Attack, Audit, Copies, Outcome

MUST_DETECT = 0.05  # no pass unless a replay of this share would have failed
NOT_RUN = Attack(None, None, "not_run")


def audit(comparison: Comparison) -> Audit:
    real, held_out, synthetic = comparison.edges
    timeline, members = comparison.timeline, real["unit"].n_unique()
    everyone = pl.concat([real, held_out.with_columns(pl.col("unit") + members)])
    learned = real if comparison.unseen else everyone
    known = Journeys.of(learned, timeline.step)
    # More output hits more journeys by chance, which would hide a replay.
    made = Journeys.of(synthetic.head(len(learned)), timeline.step)
    coverage = len(everyone) / comparison.real_edges
    details = levels(known, timeline)
    copied = [copies(level, known, made, coverage) for level in details]
    attacks = NOT_RUN, NOT_RUN
    if comparison.unseen:
        both = Journeys.of(everyone, timeline.step)
        member = np.arange(both.unit.max() + 1) < members
        keys = [
            lambda journeys: journeys.last_pair,
            lambda journeys: key_of(
                journeys.last_pair, journeys.tick[:, -1] * 24 // timeline.ticks
            ),
            *(level.key for level in details if level.name in ("shifted", "lasting", "route")),
        ]
        attacks = membership(both, member, made, keys), closeness(both, member, made)
    people = None
    if comparison.layout.having("person"):
        people = copied_people(learned, synthetic.head(len(learned)), timeline.calendar, coverage)
    else:
        # A model of one graph is meant to learn its pairs, which tell its samples from others.
        attacks = _at_most_caution(attacks[0]), _at_most_caution(attacks[1])
    outcome, summary = _conclusion(copied, people, *attacks, comparison.words.people)
    if outcome == "passed" and _mostly_renamed(synthetic, everyone):
        outcome = "too_little_data"
        summary = (
            f"Most synthetic {comparison.words.edges} have {comparison.words.nodes} that the real "
            "data lacks, so a replay under other names could go unnoticed."
        )
    return Audit(outcome, summary, copied, *attacks, people)


def _mostly_renamed(synthetic: pl.DataFrame, real: pl.DataFrame) -> bool:
    known = np.isin(synthetic.select(ENDS).to_numpy(), real.select(ENDS).to_numpy()).all(1)
    return bool(known.mean() < 0.5)


def _at_most_caution(attack: Attack) -> Attack:
    return replace(attack, outcome="caution") if attack.outcome == "failed" else attack


def _conclusion(
    copied: list[Copies], routines: Copies | None, members: Attack, close: Attack, people: str
) -> tuple[Outcome, str]:
    findings: dict[Outcome, str] = {
        "failed": "The synthetic data gives real data away.",
        "caution": "No replay was found, but the synthetic data shows traces of its training data.",
    }
    for outcome, opening in findings.items():
        reasons = [
            f"It repeats {each.copied:,} one-off journeys ({each.title.lower()}), where chance "
            f"explains about {max(each.by_other_people, each.decoys):,.0f}."
            for each in copied
            if each.outcome == outcome
        ][:1]
        if routines and routines.outcome == outcome:
            chance = max(routines.by_other_people, routines.decoys)
            reasons += [
                f"It has the routines of {routines.copied:,} real {people} who are like no other, "
                f"where chance explains about {chance:,.0f}."
            ]
        if members.outcome == outcome:
            reasons += [f"An attacker can tell which {people} it learned from."]
        if close.outcome == outcome:
            reasons += [f"It lies closer to training {people} than to others."]
        if reasons:
            return outcome, " ".join([opening, *reasons])
    detects = min((each.detects for each in copied if each.detects), default=None)
    if detects is None or detects > MUST_DETECT:
        missed = "even a full replay" if detects is None else f"a replay of under {detects:.0%}"
        return "too_little_data", f"Too little data to judge: {missed} could go unnoticed."
    scored = f" The best attack on membership scores {members.score or 0:.2f}, and chance 0.50."
    untested = {
        "not_run": f" Membership was not tested: that needs {people} that it never saw.",
        "too_little_data": f" Too few {people} were held out to judge membership.",
    }
    return "passed", (
        f"No copying was found, and a replay of {detects:.0%} would have been caught."
        + untested.get(members.outcome, scored)
    )
