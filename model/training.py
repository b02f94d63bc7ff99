"""Train a model, on real samples or on a private measurement's tables."""

import secrets
from dataclasses import replace

import numpy as np

from tggan.model.core.progress import Watcher
from tggan.model.core.samples import Samples
from tggan.model.core.schema import Schema
from tggan.model.core.shards import Shards
from tggan.model.core.timeline import DAY
from tggan.model.engines.network import Network
from tggan.model.engines.run import Run
from tggan.model.engines.ties.choice import choose_engine
from tggan.model.generation.plan import Plan
from tggan.model.marginals.estimation.sides import noisy_sides
from tggan.model.marginals.exact import exact_marginals
from tggan.model.marginals.fitting import ROUNDS, fit
from tggan.model.marginals.generator import TripGenerator
from tggan.model.marginals.survey.counter import Marginals
from tggan.model.options.generation import GenerationOptions
from tggan.model.options.likelihood import LikelihoodOptions
from tggan.model.options.training import ENGINE_OPTIONS, EngineName, EngineOptions, TrainingOptions
from tggan.model.places.fitting import fit_places
from tggan.model.synthesizer import Synthesizer

FEWEST_PEOPLE = 200  # for tables of people to hold more than a network learns
FIT_SHARE = 0.3  # of a training that goes on to a network
ROSTER_ROUNDS = 15  # where the fit gives only the people, and a network their days
# Enough that sampling adds little to the noise, and few enough to train on quickly.
FEWEST_STAND_INS, MOST_STAND_INS, STAND_INS_FOR_EACH = 20_000, 250_000, 2  # edges


def train(
    schema: Schema,
    samples: Samples,
    training: TrainingOptions,
    options: EngineOptions | None = None,
    watcher: Watcher | None = None,
    tables: Marginals | None = None,
) -> Synthesizer:
    """On the real rows. Where `samples` are only some people's, `tables` count everyone."""
    return _with_points(_trained(schema, samples, training, options, watcher, tables), training)


def uses_tables(
    schema: Schema, samples: Samples, training: TrainingOptions, options: EngineOptions | None
) -> bool:
    return schema.people_last or _fits_tables(training, options, _has_many_days(schema, samples))


def _trained(
    schema: Schema,
    samples: Samples,
    training: TrainingOptions,
    options: EngineOptions | None,
    watcher: Watcher | None,
    tables: Marginals | None,
) -> Synthesizer:
    engine: EngineName = "marginals"
    if not _fits_tables(training, options, _has_many_days(schema, samples)):
        engine, schema = choose_engine(training, options, schema, samples)
    run, options, trips = _run(training, watcher), options or ENGINE_OPTIONS[engine](), None
    if engine == "marginals" or schema.people_last:
        rounds = ROUNDS if engine == "marginals" else ROSTER_ROUNDS
        tables = tables or exact_marginals(schema, Shards.of(samples))
        fitted, trips = _fit(tables, engine, options, rounds, run)
        if engine == "marginals":
            return Synthesizer(fitted, run.history(), engine, None, trips)
    network = Network.train(engine, schema, samples, options, run, FIT_SHARE * bool(trips))
    return Synthesizer(schema, run.history(), engine, network, trips)


def train_privately(
    marginals: Marginals,
    training: TrainingOptions,
    options: EngineOptions | None = None,
    watcher: Watcher | None = None,
) -> Synthesizer:
    """On noisy tables alone. A network learns from stand-ins, which the fitted model draws."""
    engine = "marginals" if _fits_tables(training, options, True) else training.engine
    run, options = _run(training, watcher), options or ENGINE_OPTIONS[engine]()
    schema, trips = _fit(marginals, engine, options, ROUNDS, run)
    schema = replace(schema, sides=noisy_sides(marginals))
    fitted = Synthesizer(schema, run.history(), "marginals", None, trips)
    if engine == "marginals":
        return _with_points(fitted, training)
    samples = stand_ins(fitted, run.seed)
    name, schema = choose_engine(training, options, schema, samples)
    network = Network.train(name, schema, samples, options, run, FIT_SHARE)
    people = trips if schema.people_last else None
    return _with_points(Synthesizer(schema, run.history(), name, network, people), training)


def _with_points(model: Synthesizer, training: TrainingOptions) -> Synthesizer:
    """Where the places are coordinates, their factors are fitted to what the engine draws."""
    schema, seed = model.schema, training.seed or 0
    if schema.places is None:
        return model
    plan = Plan(schema, GenerationOptions(seed))
    if plan.edges < FEWEST_STAND_INS:
        plan = Plan(schema, GenerationOptions(seed, scale=FEWEST_STAND_INS / max(plan.edges, 1)))
    chunks = [model.samples(plan, chunk) for chunk in sorted({0, plan.chunks // 2})]
    places = fit_places(schema, schema.places, chunks, seed)
    return replace(model, schema=replace(schema, places=places))


def stand_ins(model: Synthesizer, seed: int) -> Samples:
    edges = Plan(model.schema, GenerationOptions(seed)).edges
    wanted = np.clip(STAND_INS_FOR_EACH * edges, FEWEST_STAND_INS, MOST_STAND_INS)
    plan = Plan(model.schema, GenerationOptions(seed, scale=float(wanted / max(edges, 1))))
    samples = model.samples(plan, 0)
    for chunk in range(1, plan.chunks):
        samples = samples.followed_by(model.samples(plan, chunk))
    if samples.unit is None:
        return samples
    return replace(samples, unit=np.unique(samples.unit, return_inverse=True)[1])


def _fits_tables(training: TrainingOptions, options: EngineOptions | None, suited: bool) -> bool:
    """A setting that only a network has asks for one."""
    network = isinstance(options, LikelihoodOptions) and (options.width or options.memory)
    return training.engine == "marginals" or (training.engine == "auto" and suited and not network)


def _has_many_days(schema: Schema, samples: Samples) -> bool:
    days = schema.timeline.calendar and schema.timeline.length <= DAY
    if schema.places is not None:
        return days and not schema.layout.having("sample")
    days &= schema.timeline.length == DAY  # tables give all windows of a day the same course
    people = samples.unit.max() + 1 if schema.people_last and samples.unit is not None else 0
    return days and not schema.layout.having("sample") and bool(people >= FEWEST_PEOPLE)


def _run(training: TrainingOptions, watcher: Watcher | None) -> Run:
    seed = secrets.randbits(32) if training.seed is None else training.seed
    return Run(seed, training.max_seconds, watcher or Watcher())


def _fit(
    marginals: Marginals, engine: str, options: EngineOptions, rounds: int, run: Run
) -> tuple[Schema, TripGenerator]:
    def report(done: int, rounds: int, miss: float) -> bool:
        run.record(done, misplaced=miss)
        return run.advance(done / rounds)

    run.begin_stage(0, 1 if engine == "marginals" else FIT_SHARE)
    most = options.max_steps or rounds
    fitted = fit(marginals, run.seed, report, min(most, rounds))
    if most < rounds and run.stopped == "converged":
        run.stopped = "max_steps"
    return fitted
