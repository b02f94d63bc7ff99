from dataclasses import fields

import pytest

from tests.model.engines.adversarial.toys import scattered, schema_of, train
from tggan.model.engines.adversarial.settings import AdversarialSettings, choose_settings
from tggan.model.errors import InputError
from tggan.model.options.adversarial import AdversarialOptions


def settings_for(nodes=40, **options):
    return choose_settings(AdversarialOptions(**options), nodes, scattered())


def test_every_setting_but_four_is_an_option():
    options = {field.name for field in fields(AdversarialOptions)}
    settings = {field.name for field in fields(AdversarialSettings)}
    assert options ^ settings == {"preset", "by_size", "recall", "fine_time", "relaxation"}


def test_the_published_preset_has_no_stabiliser_and_yields_to_an_option():
    chosen = settings_for(preset="published", walk_length=6, gradient_penalty=0.0)
    assert (chosen.warm_steps, chosen.critic_share, chosen.averaging, chosen.recall) == (0, 1, 0, 0)
    assert (chosen.generator_embedding, chosen.ending) == (20, "flag")
    assert (chosen.walk_length, chosen.overlap, chosen.gradient_penalty) == (6, 5, 0)


def test_an_option_brings_the_settings_that_it_needs():
    assert settings_for(next_edge="adjacent").ending == "flag"
    assert settings_for(time_constraint="relu").time_decoder == "deep"
    assert settings_for(overlap=20).walk_length == 21


@pytest.mark.parametrize(
    ("options", "field"),
    [
        ({"generator_layers": []}, "generator_layers"),
        ({"critic_layers": [80, 0]}, "critic_layers"),
        ({"next_edge": "adjacent", "ending": "volume"}, "ending"),
        ({"walk_length": 4, "overlap": 4}, "overlap"),
        ({"time_decoder": "bins", "time_constraint": "clip"}, "time_constraint"),
    ],
)
def test_options_that_conflict_are_refused_before_training(options, field):
    with pytest.raises(InputError) as refusal:
        AdversarialOptions(**options)
    assert refusal.value.field == field


def test_too_many_nodes_are_refused_with_the_engine_that_takes_them():
    with pytest.raises(InputError, match=r"has 20,000\. Use the likelihood engine"):
        train(scattered(), schema_of(scattered(), nodes=20_000))


@pytest.mark.parametrize(
    "large",
    [
        {"nodes": 5000},
        {"nodes": 5, "critic_embedding": 2048},
        {"nodes": 5, "node_projection": 512, "time_projection": 512},
    ],
)
def test_a_batch_that_cannot_fit_is_refused_with_one_that_can(large):
    with pytest.raises(InputError, match="Lower batch_size to") as refusal:
        settings_for(batch_size=4096, **large)
    fitting = int(str(refusal.value).split("batch_size to ")[1].split(", ")[0].replace(",", ""))
    assert settings_for(batch_size=fitting, **large).batch_size == fitting
