"""The meta device stands in for a GPU: it holds no values, so a step that waits for one fails."""

from dataclasses import replace

import numpy as np
import pytest
import torch
from torch.utils._python_dispatch import TorchDispatchMode
from torch.utils._pytree import tree_leaves

from tests.model.engines.adversarial.toys import samples_of
from tggan.model.engines.adversarial.networks.generator import DataShape
from tggan.model.engines.adversarial.sampling import RandomSource
from tggan.model.engines.adversarial.settings import AdversarialSettings, published
from tggan.model.engines.adversarial.time.bins import BinLimits
from tggan.model.engines.adversarial.time.encoding import TimeScale
from tggan.model.engines.adversarial.trainer import Trainer
from tggan.model.engines.adversarial.walks import WalkSampler

META = torch.device("meta")


class OneDevice(TorchDispatchMode):
    def __torch_dispatch__(self, operation, types, args=(), kwargs=None):
        tensors = [each for each in tree_leaves((args, kwargs)) if isinstance(each, torch.Tensor)]
        assert all(each.is_meta or each.dim() == 0 for each in tensors), operation
        return operation(*args, **kwargs or {})


@pytest.mark.parametrize(
    "preset", [AdversarialSettings(), published(3)], ids=["steady", "published"]
)
def test_a_step_stays_on_its_device_and_never_waits_for_it(preset, monkeypatch):
    # Neither random generators nor fused Adam exist for this device.
    monkeypatch.setattr(RandomSource, "uniform", lambda _, *shape: torch.rand(shape, device=META))
    monkeypatch.setattr(torch.optim.Adam, "step", lambda _: None)
    real = samples_of([[(0, 1, 5), (1, 2, 9), (2, 0, 50)]] * 2, context=[0, 1])
    settings, clock = replace(preset, walk_length=2), TimeScale(100, 100, 1, preset.fine_time)
    trainer = Trainer(DataShape(3, False, [2], clock, BinLimits.of(real, clock), 3), settings, META)
    sampler = WalkSampler(real, 100, settings, META)
    walks = sampler.draw(settings.batch_size, np.random.default_rng(0))
    with OneDevice():
        losses = trainer.warm_step(walks, None, 0) | trainer.critic_steps(walks, None)
        losses |= trainer.generator_step(walks, None, 0)
    assert [loss.is_meta for loss in losses.values()] == [True] * 4
