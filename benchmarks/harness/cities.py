"""The public files of trips, by their paths in the folder DATA."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Set:
    trips: str
    stops: str | None = None
    attribute: str | None = None  # for the referee, which takes one


CITIES = {
    "mibici_2016": Set("raw/mibici_2016.csv.gz", "raw/mibici_2016_stations.csv"),
    "mibici_2026_06": Set(
        "raw/mibici_2026_06.csv.gz", "raw/mibici_2026_stations.csv", "rider_type"
    ),
    "bayarea_2014": Set("raw/bayarea_2014.csv.gz", "raw/bayarea_stations.csv", "subscription_type"),
}
