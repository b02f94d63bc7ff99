"""Latitude and longitude as kilometres: on a flat map of one city, or on the globe."""

import numpy as np

from tggan.model.core.arrays import Floats

KM_PER_DEGREE, EARTH_KM = 111.2, 6371.0


def to_km(degrees: Floats, latitude: float) -> Floats:
    """(points, 2) latitude and longitude as km north and east. Distances hold near `latitude`."""
    return KM_PER_DEGREE * degrees * _scale(latitude)


def to_degrees(km: Floats, latitude: float) -> Floats:
    """The inverse of `to_km`."""
    return km / KM_PER_DEGREE / _scale(latitude)


def _scale(latitude: float) -> Floats:
    return np.array([1, np.cos(np.radians(latitude))])


def to_xyz(degrees: Floats) -> Floats:
    """(..., 2) latitude and longitude as (..., 3) km from the Earth's centre."""
    lat, lon = np.moveaxis(np.radians(degrees), -1, 0)
    unit = np.stack([np.cos(lat) * np.cos(lon), np.cos(lat) * np.sin(lon), np.sin(lat)], -1)
    return np.asarray(EARTH_KM * unit)


def from_xyz(xyz: Floats) -> Floats:
    """The point on the surface above or below each."""
    x, y, z = np.moveaxis(xyz, -1, 0)
    return np.asarray(np.degrees(np.stack([np.arctan2(z, np.hypot(x, y)), np.arctan2(y, x)], -1)))


def km_between(one: Floats, other: Floats) -> Floats:
    """Along a great circle, between points in degrees."""
    chord = np.linalg.norm(to_xyz(one) - to_xyz(other), axis=-1)
    return np.asarray(2 * EARTH_KM * np.arcsin((chord / 2 / EARTH_KM).clip(max=1)))
