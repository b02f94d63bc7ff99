"""The report's opening, in plain words."""

from dataclasses import dataclass, replace

from tggan.model.core.questions import Grade, worst
from tggan.model.evaluation.comparison import Comparison
from tggan.model.evaluation.report import Audit, Release, Report, Verdict
from tggan.model.options.reading import Unit
from tggan.model.privacy.accounting.request import default_unit
from tggan.model.privacy.release.gate import Candidate, Ruling, rule


@dataclass(frozen=True)
class Origin:
    """What is known of the generator, besides its rows."""

    epsilon: float | None = None
    unit: Unit | None = None
    other_node: str | None = None  # stands for the nodes that it dropped
    dropped_columns: tuple[str, ...] = ()
    apart: bool = False  # whether unseen rows came from elsewhere, so that it stands for the rest
    edges: int | None = None  # in a whole download, where the rows are only a part of one
    real_share: float = 1.0  # of the real rows, where they are a sample


def verdict(
    comparison: Comparison,
    grades: list[tuple[str, Grade]],
    audit: Audit,
    private: bool | None,
    origin: Origin,
    edges: tuple[int, int],
    dropped: list[str],
) -> Verdict:
    """A use may have several `grades`, and `edges` counts the real and the synthetic ones.

    `private` is None where the generator is unknown.
    """
    graded = {use: worst(each for of, each in grades if of == use) for use, _ in grades}

    def uses(wanted: Grade) -> list[str]:
        return [use for use, grade in graded.items() if grade == wanted]

    good, fair, poor, unjudged = uses("good"), uses("fair"), uses("poor"), uses("too_little_data")
    summary = _summary(len(good), len(fair), len(poor), len(unjudged))
    if audit.outcome == "failed":
        summary = "This data gives real data away, so its likeness to the real data proves nothing."
    layout, (real, made) = comparison.layout, edges
    ruling = rule(Candidate(layout, default_unit(layout) if private else None))
    facts = [
        f"It has {made:,} {comparison.words.edges}, {made / real:.0%} of the real {real:,}.",
        f"Dropped: {'; '.join(dropped) or 'nothing'}.",
    ]
    if origin.epsilon is not None:
        facts += [f"Its epsilon is {origin.epsilon:g}, and its unit is one {origin.unit}."]
    elif private is False:
        facts += ["It learned from the real rows, so it has no epsilon and protects no unit."]
    return Verdict(
        summary,
        good,
        fair,
        poor,
        unjudged,
        *_release(ruling, audit, private),
        volume=made / real,
        dropped=dropped,
        epsilon=origin.epsilon,
        unit=origin.unit,
        facts=facts,
    )


def _summary(good: int, fair: int, poor: int, unjudged: int) -> str:
    judged = good + fair + poor
    if unjudged > judged:
        return "There is too little data to judge most of this."
    if good == judged:
        return f"Close to the real data in all {judged} respects that could be judged."
    rest = [f"{word} in {count}" for word, count in [("rough", fair), ("far off", poor)] if count]
    *first, last = f"Close to the real data in {good} of {judged} respects", *rest
    return f"{', '.join(first)} and {last}."


def with_ruling(report: Report, ruling: Ruling) -> Report:
    """For a stored model, of which the gate knows more than its columns tell."""
    release, reason = _release(ruling, report.audit, report.private)
    return replace(report, verdict=replace(report.verdict, release=release, release_reason=reason))


def _release(ruling: Ruling, audit: Audit, private: bool | None) -> tuple[Release, str]:
    failed = audit.outcome == "failed"
    if failed and not private:
        return "no", "Do not release it: it failed the leak audit."
    if private is None:
        return "unknown", (
            "A report cannot clear it for release. An audit finds some leaks, and only the "
            "generator's own guarantee rules out the others."
        )
    doubt = " It failed the leak audit, so check that each id is one whole person."
    return ruling.allowed, ruling.reason + doubt * failed
