"""Generation speed, against the bound that one core's matrix products set.

    python -m benchmarks.compute_limit FILE [FILE ...] [--edges 2000000]

It also gives the rates in process, on a GPU if there is one, by the wall clock.
"""

import argparse
import time
from collections.abc import Callable
from pathlib import Path

import torch
from torch.utils.flop_counter import FlopCounterMode

from benchmarks.splits import train
from tggan.model.engines.devices import best_device
from tggan.model.generation.plan import Plan
from tggan.model.options.generation import GenerationOptions
from tggan.model.options.training import TrainingOptions
from tggan.model.synthesizer import Synthesizer, use_one_thread

SIDE, TRIES = 1000, 5


def best_rate(work: Callable[[], float], tries: int) -> float:
    """`work` gives how much it did."""
    rates = []
    for _ in range(tries):
        began = time.perf_counter()
        rates.append(work() / (time.perf_counter() - began))
    return max(rates)


def flops_a_second(device: torch.device) -> float:
    square = torch.rand(SIDE, SIDE, device=device)
    # Reading an entry waits for the device.
    return best_rate(lambda: 2 * SIDE**3 * bool((square @ square)[0, 0]), TRIES)


def measure(model: Synthesizer, edges: int) -> None:
    learned = Plan(model.schema, GenerationOptions(0)).edges
    plan = Plan(model.schema, GenerationOptions(0, scale=edges / learned))
    with FlopCounterMode(display=False) as counter:
        drawn = len(model.rows(plan, plan.chunks - 1))
    each = counter.get_total_flops() / drawn
    rate = best_rate(lambda: sum(len(model.rows(plan, chunk)) for chunk in range(plan.chunks)), 2)
    flops = flops_a_second(best_device())
    print(f"  {each / 1e3:,.0f} kFLOP an edge, at {flops / 1e9:,.0f} GFLOP/s")
    print(f"  {rate:,.0f} edges a second: {rate * each / flops:.0%} of {flops / each:,.0f}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("files", type=Path, nargs="+")
    parser.add_argument("--edges", type=int, default=2_000_000, help="about how many to draw")
    args = parser.parse_args()
    use_one_thread()
    for file in args.files:
        model = train(file, TrainingOptions("likelihood", seed=0))[0]
        print(f"{file}: trained in {model.history.seconds:.1f} s on {model.history.device}")
        measure(model, args.edges)


if __name__ == "__main__":
    main()
