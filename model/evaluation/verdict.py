"""The report's opening, in plain words."""

from dataclasses import replace

from tggan.model.core.timeline import DAY
from tggan.model.evaluation.comparison import Comparison
from tggan.model.evaluation.fidelity.whole_graph import overall
from tggan.model.evaluation.report import (
    Audit,
    Distribution,
    Figure,
    Grade,
    Release,
    Report,
    Verdict,
    WholeMeasure,
)
from tggan.model.privacy.accounting.request import default_unit
from tggan.model.privacy.release.gate import Candidate, Ruling, rule


def verdict(
    comparison: Comparison,
    distributions: list[Distribution],
    detector: Figure,
    audit: Audit,
    private: bool | None,
    whole: list[WholeMeasure],
) -> Verdict:
    """`private` is None where the generator is unknown."""
    graded = [(each.use, each.overlap.grade) for each in distributions]
    graded.append((f"Single {comparison.words.edges} that pass for real", detector.grade))
    if whole:
        graded.append(("The whole graph: who stays, who meets again, triangles", overall(whole)))

    def uses(wanted: Grade) -> list[str]:
        return [use for use, grade in graded if grade == wanted]

    good, fair, poor, unjudged = uses("good"), uses("fair"), uses("poor"), uses("too_little_data")
    summary = _summary(len(good), len(fair), len(poor), len(unjudged))
    if audit.outcome == "failed":
        summary = "This data gives real data away, so its likeness to the real data proves nothing."
    if private is not None and comparison.layout.having("person"):
        timeline = comparison.timeline
        window = "day" if timeline.calendar and timeline.length == DAY else "window"
        poor.append(f"Retention, or who comes back: a synthetic id lasts one {window}")
    layout = comparison.layout
    ruling = rule(Candidate(layout, default_unit(layout) if private else None))
    return Verdict(summary, good, fair, poor, unjudged, *_release(ruling, audit, private))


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
