"""The report's opening, in plain words."""

from tggan.model.core.timeline import DAY
from tggan.model.evaluation.comparison import Comparison
from tggan.model.evaluation.report import Audit, Distribution, Figure, Grade, Release, Verdict
from tggan.model.privacy.release.gate import person_column, release_ruling


def verdict(
    comparison: Comparison,
    distributions: list[Distribution],
    detector: Figure,
    audit: Audit,
    private: bool | None,
) -> Verdict:
    """`private` is None where the generator is unknown."""
    graded = [(each.use, each.overlap.grade) for each in distributions]
    graded.append((f"Single {comparison.words.edges} that pass for real", detector.grade))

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
    return Verdict(summary, good, fair, poor, unjudged, *_release(comparison, audit, private))


def _summary(good: int, fair: int, poor: int, unjudged: int) -> str:
    judged = good + fair + poor
    if unjudged > judged:
        return "There is too little data to judge most of this."
    if good == judged:
        return f"Close to the real data in all {judged} respects that could be judged."
    rest = [f"{word} in {count}" for word, count in [("rough", fair), ("far off", poor)] if count]
    *first, last = f"Close to the real data in {good} of {judged} respects", *rest
    return f"{', '.join(first)} and {last}."


def _release(comparison: Comparison, audit: Audit, private: bool | None) -> tuple[Release, str]:
    if audit.outcome == "failed" and not private:
        return "no", "Do not release it: it failed the leak audit."
    people = person_column(comparison.layout)
    ruling = release_ruling(people, bool(private))
    if ruling == "private":
        doubt = " It failed the leak audit, so check that each id is one whole person."
        return "yes", (
            "It may be released. It is differentially private, and its release statement says what "
            "that covers." + (doubt if audit.outcome == "failed" else "")
        )
    if private is None:
        return "unknown", (
            "A report cannot clear it for release. An audit finds some leaks, and only the "
            "generator's own guarantee rules out the others."
        )
    if ruling == "person_column":
        return "no", (
            f"It may not be released: it learned from real {comparison.words.people}, with no "
            "privacy guarantee. To share the data, train a private model."
        )
    if people and ruling == "named_like_people":
        return "no", (
            f"It may not be released: it learned from real rows, and their column “{people.name}” "
            "is named like people's ids. To share the data, upload it with that column as the "
            "person, and train a private model."
        )
    return "if_not_personal", (
        "It may be released only if the data is not personal: it learned from real rows, with no "
        "privacy guarantee."
    )
