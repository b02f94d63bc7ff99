"""What a statement calls fit follows from the model's errors."""

from dataclasses import replace

from tests.model.privacy.riders import commuters, dataset_of, tables_of
from tggan.model.core.progress import Watcher
from tggan.model.evaluation.expected import expectations
from tggan.model.options.marginals import MarginalsOptions
from tggan.model.options.training import TrainingOptions
from tggan.model.privacy.describing import guarantee_of
from tggan.model.privacy.release.protection import Protection
from tggan.model.privacy.release.statement import PopulationTotal, private_statement
from tggan.model.training import train_privately
from tggan.model.uncertainty.drawing import Drawer
from tggan.model.uncertainty.versions import with_versions

BUSY = "How busy each of the stops is"


def test_busy_stops_are_fit_until_some_are_dropped():
    dataset = dataset_of(commuters(3000, range(2)))
    tables = tables_of(dataset, epsilon=8)
    settings = TrainingOptions("marginals", seed=0), MarginalsOptions(max_steps=1)
    model = train_privately(tables.marginals, *settings)
    model, guarantee = with_versions(model, tables, Drawer(model, Watcher())), guarantee_of(tables)

    def lines(dropped):
        known = replace(guarantee, accuracy=replace(guarantee.accuracy, dropped_share=dropped))
        known = replace(known, expected=expectations(model, known))
        protection = Protection.of(known.unit, dataset.layout, dataset.options)
        statement = private_statement(known, protection, PopulationTotal("riders", 8))
        parts = statement.fit_for, statement.not_fit_for
        return [[line for line in part if line.startswith(BUSY)] for part in parts]

    (fit,), not_fit = lines(0)
    assert ("expect an error of" in fit, not_fit) == (True, [])
    assert lines(0.05) == [[], [f"{BUSY}: expect an error of about 50% (missing stops)."]]
