"""Latitude and longitude as kilometres, by an equirectangular projection."""

import numpy as np

from tggan.model.core.arrays import Floats

KM_PER_DEGREE = 111.2


def to_km(degrees: Floats, latitude: float) -> Floats:
    """(points, 2) latitude and longitude as km north and east. Distances hold near `latitude`."""
    return KM_PER_DEGREE * degrees * _scale(latitude)


def to_degrees(km: Floats, latitude: float) -> Floats:
    """The inverse of `to_km`."""
    return km / KM_PER_DEGREE / _scale(latitude)


def _scale(latitude: float) -> Floats:
    return np.array([1, np.cos(np.radians(latitude))])
