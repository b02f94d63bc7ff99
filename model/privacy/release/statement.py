"""The release statement: a model's guarantee, its limits, and what its data is fit for."""

from collections.abc import Iterator
from dataclasses import MISSING, dataclass

from tggan.model.core.timeline import DAY
from tggan.model.options.fields import option
from tggan.model.options.reading import Unit
from tggan.model.privacy.accounting.budget import Per, YearTotal
from tggan.model.privacy.accounting.cost import LIFETIME_DELTA
from tggan.model.privacy.accounting.request import PLURALS
from tggan.model.privacy.release.gate import Basis
from tggan.model.privacy.release.guarantee import Accuracy, Guarantee, Step
from tggan.model.privacy.release.protection import Protection
from tggan.model.reading.errors import counted

NEVER_COVERED = (
    "Patterns that many share, such as a busy route. The data is meant to show them.",
    "That this release exists: exact checks decided that the file could be read in only one way, "
    "that it left no doubt about who is protected, and that there was enough data to train on.",
    "A person's loss over the population's measurements, where some protected only rows, samples "
    "or vehicles: the total counts each at its own unit.",
    "Choices that the owner made after reading the real data or the model's report, such as "
    "settings, or which model to release.",
)
LAYOUT_NOT_VOTED = (
    "What was inferred from the file at upload: the names, order, roles and types of its "
    "columns, its time zone, and how its times and names are spelled."
)
NO_LIMIT_FOR_LIFE = (
    "A person's loss over many years. The budget limits each calendar year of their trips alone."
)
ALWAYS_FIT = (
    "Counts that are read with their error bars. Those by attributes hold less often.",
    "Building and testing software against the owner's columns.",
)
MOSTLY_NOISE = 2  # standard deviations


@dataclass(frozen=True)
class PopulationTotal:
    """All measurements of the same people so far, released or not."""

    name: str = option(MISSING, "The population.")
    epsilon: float = option(MISSING, "What they cost together, over all years.")
    delta: float = option(LIFETIME_DELTA, "The delta at which that epsilon holds.")
    releases_without_privacy: int = option(
        0, "How many models of their real rows were released. No epsilon covers those."
    )
    per: Per = option("lifetime", "Whether its budget is for life, or for each year of trips.")
    budget: float | None = option(None, "That budget.")
    years: tuple[YearTotal, ...] = option((), "By the year: the totals of this model's years.")


@dataclass(frozen=True)
class Statement:
    """Why a model may be shared, what is not protected, and what its data is good for."""

    basis: Basis = option(MISSING, "The ground on which the model is released.")
    summary: str = option(MISSING, "The guarantee, in words.")
    not_protected: tuple[str, ...] = option(MISSING, "What the guarantee does not cover.")
    fit_for: tuple[str, ...] = option(
        MISSING,
        "Questions that the data can answer, each with the error to expect: for a table, the share "
        "of the edges in the wrong group, and otherwise a relative error.",
    )
    not_fit_for: tuple[str, ...] = option(MISSING, "Questions that it cannot.")
    unit: Unit | None = option(None, "What is protected.")
    unit_column: str | None = option(None, "The column that holds its ids, if one does.")
    epsilon: float | None = option(None, "The privacy loss of this model's measurement.")
    delta: float | None = option(None, "The chance that epsilon's bound fails.")
    steps: tuple[Step, ...] = option((), "What each part of the measurement cost.")
    population: PopulationTotal | None = option(None, "The total at the time of release.")


def not_personal_statement() -> Statement:
    """For a model of real rows, which has only this one way to be released."""
    return Statement(
        basis="not_personal",
        summary="The owner declares that this model's nodes are not people, and that its data is "
        "not personal. The model learned from the real rows and has no privacy guarantee.",
        not_protected=(
            "Any row. Node names, attribute values, dates and volumes are the real ones, and the "
            "model may reproduce real edges or whole samples.",
            "The node table, if there is one, whether or not it was declared public.",
        ),
        fit_for=(
            "Flows, timing and the course of a sample, as closely as the model learned them.",
        ),
        not_fit_for=("Anything that links one sample to another: they are drawn independently.",),
    )


def private_statement(
    guarantee: Guarantee, protection: Protection, population: PopulationTotal
) -> Statement:
    unit, accuracy = guarantee.unit, guarantee.accuracy
    declared = ("The node table, which the owner declared public.",) * accuracy.public_nodes
    inferred = (LAYOUT_NOT_VOTED,) * (not guarantee.layout_voted)
    caveat = "" if protection.unit == "person" else f"{protection.leaves_out} "
    growing = (NO_LIMIT_FOR_LIFE,) * (population.per == "year")
    disclosed = population.releases_without_privacy
    exposed = (
        f"The owner has also released {counted(disclosed, 'model')} of this population without "
        "privacy, which no epsilon covers.",
    ) * bool(disclosed)
    return Statement(
        basis="differential_privacy",
        summary=f"This model, and any amount of data drawn from it, is differentially private "
        f"with epsilon {guarantee.epsilon:g} and delta {guarantee.delta:g} for adding or removing "
        f"{protection.protects}. {caveat}It learned only from counts to which OpenDP added "
        f'noise. All measurements of the population "{population.name}" so far, released or not, '
        f"come to epsilon {population.epsilon:.2f} at delta {population.delta:g}."
        + "".join(f" {each}" for each in (*_by_the_year(population), *exposed)),
        not_protected=(
            protection.leaves_out,
            *exposed,
            *growing,
            *inferred,
            *NEVER_COVERED,
            *declared,
        ),
        fit_for=(*_expected(guarantee, True), *ALWAYS_FIT),
        not_fit_for=(*_expected(guarantee, False), *_not_fit_for(unit, accuracy)),
        unit=protection.unit,
        unit_column=protection.column,
        epsilon=guarantee.epsilon,
        delta=guarantee.delta,
        steps=guarantee.steps,
        population=population,
    )


def _by_the_year(population: PopulationTotal) -> tuple[str, ...]:
    if population.per != "year":
        return ()
    years = "; ".join(
        f"{each.year}, epsilon {each.spent:.2f} at delta {each.delta:g}"
        for each in population.years
    )
    return (
        "That is the total over all years, and it grows without a limit, since the budget of "
        f"{population.budget:g} holds for a person's trips in any one calendar year.",
        f"So far, this model's years come to: {years}.",
    )


def _expected(guarantee: Guarantee, fit: bool) -> Iterator[str]:
    for each in guarantee.expected:
        size = "under 1%" if each.error < 0.01 else f"about {min(each.error, 1):.0%}"
        where = f" in “{each.question}”" if each.question else ""
        if each.fit == fit:
            yield f"{each.use}: expect an error of {size}{where}."


def _not_fit_for(unit: Unit, accuracy: Accuracy) -> tuple[str, ...]:
    window, plural = _window(accuracy), PLURALS[unit]
    rest = (
        "a smooth model of distance"
        if accuracy.all_pairs
        else "how busy each node is, and any coordinates"
    )
    retention = (
        f"Retention, or how often someone travels. A synthetic person lasts one {window}, so the "
        "output cannot show who comes back."
    )
    return (
        f"Small flows. Those under about {_about(MOSTLY_NOISE * accuracy.flow_noise)} trips over "
        f"the whole period, both ways together, are mostly noise, and follow {rest}.",
        *([] if accuracy.people_last else [retention]),
        *(["Chains of trips. Each row was counted on its own."] if unit == "row" else []),
        f"Rare nodes, dates and attribute values. Those that few {plural} share are left out, and "
        f"{accuracy.nodes:,} nodes remain.{_dropped(accuracy)}",
        "Flows on one date. Dates differ in their volume and kind of day, and little more. One "
        f"{window}'s total of about {_about(accuracy.volume)} trips has noise of about "
        f"{_about(accuracy.volume_noise)}, before smoothing.",
        f"The heaviest travellers. Each {unit} counts only up to a bound.",
    )


def _dropped(accuracy: Accuracy) -> str:
    if accuracy.dropped_share is None:
        return ""
    share = f"About {accuracy.dropped_share:.0%}" if accuracy.dropped_share >= 0.01 else "Under 1%"
    fate = f'show it as "{accuracy.other_node}"' if accuracy.other_node else "are left out too"
    return f" {share} of the trips touch a node that was left out, and {fate}."


def _window(accuracy: Accuracy) -> str:
    return "day" if accuracy.calendar and accuracy.window == DAY else "window"


def _about(number: float) -> str:
    return f"{max(float(f'{number:.2g}'), 1):,.0f}"
