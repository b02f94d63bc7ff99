"""Made-up trips of shared scooters between coordinates."""

from datetime import datetime

import numpy as np
import polars as pl

from tggan.model.core.geo import km_between, to_degrees

CENTRE = np.array([47.37, 8.54])
MONDAY = datetime(2024, 5, 6)
DETOUR, KMH, STAYS = 1.3, 12.0, 0.7  # the last is the chance of starting where the last trip ended


def scooter_trips(
    vehicles: int, days: int = 2, trips_a_day: int = 4, towns: int = 3, km: float = 6, seed: int = 0
) -> pl.DataFrame:
    """In round towns, on a circle whose radius is `km`. Nobody goes to its middle."""
    rng = np.random.default_rng(seed)
    angle = 2 * np.pi * rng.integers(towns, size=vehicles) / towns
    town, radius = km * np.column_stack([np.cos(angle), np.sin(angle)]), km / 6

    def moved(at: np.ndarray, usual_km: float) -> np.ndarray:
        """A step that is turned back where it would leave the town."""
        way = rng.uniform(0, 2 * np.pi, vehicles)
        step = usual_km * rng.lognormal(0, 0.5, (vehicles, 1)) * np.c_[np.cos(way), np.sin(way)]
        outside = np.linalg.norm(at + step - town, axis=1, keepdims=True) > 2 * radius
        return np.asarray(at + np.where(outside, -step, step))

    at, frames = town + rng.normal(0, radius * 0.7, town.shape), []
    for turn in range(days * trips_a_day):
        start = np.where(rng.random((vehicles, 1)) < STAYS, at, moved(at, 0.3))
        at = moved(start, 0.6)
        first, last = ((CENTRE + to_degrees(each, CENTRE[0])).round(5) for each in (start, at))
        ridden = DETOUR * km_between(first, last) * rng.lognormal(0, 0.05, vehicles)
        day, place = divmod(turn, trips_a_day)
        began = 3600 * (24 * day + 6 + 16 * (place + 0.8 * rng.random(vehicles)) / trips_a_day)
        ended = began + 30 + 3600 * ridden / KMH * rng.lognormal(0, 0.2, vehicles)
        times = {"start_time": began.astype(np.int64), "end_time": ended.astype(np.int64)}
        trips = pl.DataFrame(
            {
                "vehicle_id": np.arange(vehicles),
                **times,
                "start_lat": first[:, 0],
                "start_lon": first[:, 1],
                "end_lat": last[:, 0],
                "end_lon": last[:, 1],
                "distance_m": (1000 * ridden).astype(np.int64),
            }
        )
        clocks = {name: MONDAY + pl.duration(seconds=name) for name in times}
        frames.append(trips.with_columns(**clocks))
    return pl.concat(frames).sort("start_time", "vehicle_id").cast({pl.Datetime: pl.Datetime("ms")})
