"""The trained network, in numpy, and the chances that it gives."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from safetensors.numpy import load, save
from scipy.special import expit

from tggan.model.core.arrays import Floats
from tggan.model.forecasting.events.history.events import Triples
from tggan.model.forecasting.events.history.features import History
from tggan.model.forecasting.events.history.streams import Singles

TRIPLES_AT_ONCE = 8192


@dataclass(frozen=True)
class Network:
    """Log odds: a linear model plus two hidden layers, on the features as they are."""

    layers: dict[str, Singles]  # each is (outputs, inputs + 1), with the bias last
    period: float  # the unit of the features' ages

    @classmethod
    def load(cls, content: bytes) -> Self:
        layers = load(content)
        return cls(layers, layers.pop("period").item())

    def dump(self) -> bytes:
        return save({**self.layers, "period": np.array([self.period])})

    def chances(self, history: History, triples: Triples) -> Floats:
        """Of each target, given its source and time."""
        odds, count = np.empty(triples.target.shape), triples.target.shape[-1]
        step = max(TRIPLES_AT_ONCE * count // odds.size, 1)
        for start in range(0, count, step):
            features = history.features(triples[start : start + step])
            part = self._log_odds(features.reshape(len(features), -1))
            odds[..., start : start + step] = part.reshape(features.shape[1:])
        return expit(odds)

    def _log_odds(self, features: Singles) -> Singles:
        """features: (features, triples)."""
        hidden = _silu(self._apply("second", _silu(self._apply("first", features))))
        odds: Singles = (self._apply("line", features) + self._apply("out", hidden))[0]
        return odds

    def _apply(self, name: str, inputs: Singles) -> Singles:
        layer = self.layers[name]
        return layer[:, :-1] @ inputs + layer[:, -1:]


def _silu(values: Singles) -> Singles:
    half = values * np.float32(0.5)
    return np.asarray(half + half * np.tanh(half))
