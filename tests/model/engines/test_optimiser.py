"""The optimiser, on a problem whose answer is known."""

import torch
from torch import nn

from tggan.model.engines.optimiser import Soap


def error_after(steps, make_step):
    """Least squares, with inputs so alike that steps along each weight alone are slow."""
    torch.manual_seed(0)
    mix = torch.linalg.qr(torch.randn(12, 12)).Q * torch.logspace(0, -1.5, 12)
    inputs, wanted = torch.randn(400, 12) @ mix.T, torch.randn(12, 4) / 2
    network = nn.Linear(12, 4, bias=False)
    step = make_step(network)
    for number in range(1, steps + 1):
        loss = (network(inputs) - inputs @ wanted).square().mean()
        step(loss, number, 0.05 * (1 - number / steps))
    return float((network.weight.detach().T - wanted).norm() / wanted.norm())


def adam(network):
    optimiser = torch.optim.Adam(network.parameters())

    def step(loss, _, rate):
        optimiser.param_groups[0]["lr"] = rate
        optimiser.zero_grad()
        loss.backward()
        optimiser.step()

    return step


def test_it_finds_weights_that_adam_has_not_found_in_as_many_steps():
    assert error_after(120, lambda network: Soap(network, lambda *_: 0).step) < 0.05
    assert error_after(120, adam) > 0.15
