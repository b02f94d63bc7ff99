"""Split column names into words, and the word lists that suggest each role."""

import re
import unicodedata
from dataclasses import dataclass, field
from functools import lru_cache
from typing import Literal, Self

Side = Literal["start", "end"]


def _set(words: str) -> frozenset[str]:
    return frozenset(words.split())


START = _set(
    "source src from origin orig start started starts starting begin began departure depart "
    "departed dep pickup pu board boarding boarded entry enter in on sender caller origen inicio "
    "origem origine von strt retiro unplug unlock"
)
END = _set(
    "target tgt trg dst dest destination to end ended ends ending finish finished arrival arrive "
    "arrived arr dropoff do alight alighting alighted exit out off return returned receiver "
    "recipient callee destino fin fim nach ziel until arribo arrivee plug lock"
)
PLACE = _set(
    "node vertex station stn stop terminal zone location loc place venue poi site dock kiosk hub "
    "airport port city region area cell tower gate address addr host ip computer estacion "
    "stops stations tract taz geohash geohashed link emplacement"
)
ID = _set(
    "id ids identifier no nr num number code key uid uuid guid hash hashed ref serial idx login "
    "nummer numero"
)
TIME = _set(
    "time timestamp datetime date ts t dt at when stamp unix epoch utc fecha hora datum zeit "
    "uhrzeit heure"
)
PERIOD = _set("snapshot step timestep tick frame period day week month year hour hr minute second")
PERSON = _set(
    "person rider user card smartcard passenger traveller traveler commuter individual "
    "phone msisdn imsi imei email cardholder participant patient employee student driver "
    "subject respondent usuario farecard travelcard fahrgast chauffeur courier nutzer benutzer "
    "utilisateur usager utente pasajero passager"
)
# Such a column may hold a kind of person, or yes and no, unless its name also says "id".
MAYBE_PERSON = _set(
    "customer member subscriber client account ticket pass token badge visitor device household "
    "kunde kunden karte karten kaart carte tarjeta cliente abonne"
)
# These name a kind of fare more often than a person, so they count only beside "id".
ENROLMENT = _set("membership subscription enrolment enrollment loyalty abonnement abo")
# Too vague to be taken for the person column, so the owner is asked.
HINT = _set("pid hh hack pax users riders tag rfid mac media holder owner author wallet cookie")
VEHICLE = _set(
    "vehicle bike bicycle cycle scooter taxi cab car medallion bus truck plate vin bici velo"
)
SOMEONE = PERSON | MAYBE_PERSON | HINT | VEHICLE
DRIVER = _set("driver chauffeur courier hack conductor fahrer motorista")
DEVICE = _set("device imei mac sensor validator tracker")
# What has ids of its own, and is no traveller.
THING = _set(
    "vendor provider operator agency company firm carrier airline aircraft flight callsign base "
    "route line run block shape leg order booking transaction txn event post item product rate "
    "tariff"
)
CORRESPONDENT = _set(
    "sender caller recipient receiver callee follower followee friend payer payee author users"
)
# The two sides of a bipartite graph.
ACTOR = PERSON | MAYBE_PERSON | _set("uid author editor reviewer buyer listener viewer player")
ITEM = _set(
    "item iid product sku asin movie film page article song track artist album video book game "
    "app ad subreddit forum thread repo repository business merchant course paper"
)
COUNT = _set(
    "count counts cnt n trips rides journeys rentals ridership flow flows freq frequency viajes "
    "viagens anzahl fahrten trajets"
)
SAMPLE = _set("sample graph")
DURATION = _set("duration dur elapsed length travel duracion dauer")
QUANTITY = DURATION | _set(
    "weight fare price cost amount fee tip toll total distance dist km miles meters metres speed "
    "count quantity rating score value size bytes packets volume load passengers delay "
    "trips"
)
FREE_TEXT = _set("note notes comment comments description remark remarks text message memo body")
PERSONAL = _set(
    "name surname firstname lastname birth birthday birthyear dob born age gender sex zip "
    "zipcode postcode postal address ssn ethnicity race religion disability income edad genero"
)
CATEGORY = _set("type class category kind status group mode route line zone purpose product plan")
COORDINATE = _set("lat latitude lon lng long longitude x y easting northing geometry")
SECONDS = {
    **dict.fromkeys(_set("s sec secs second seconds"), 1),
    **dict.fromkeys(_set("min mins minute minutes"), 60),
    **dict.fromkeys(_set("h hr hrs hours"), 3600),
}
_FILLER = _set("the of de del trip ride journey rental edge tap local service viaje tpep lpep")
_TRIP = _set("trip ride journey rental")
_TRIPS = _set("trips rides journeys rentals flow flows")
_TRAVELLERS = _set(
    "passenger passengers pax rider riders person persons people commuter commuters travellers "
    "travelers pasajeros passageiros fahrgaste voyageurs"
)
_OF_COUNTS = _set("number num no nr total sum estimated average avg daily hourly od")
_SPANS = _set("sec secs seconds min mins minutes hours")
_UNITS = _set("ms us ns millis s sec secs seconds")
_KNOWN = frozenset().union(
    *(START, END, PLACE, ID, TIME, PERIOD, PERSON, MAYBE_PERSON, VEHICLE, SAMPLE, QUANTITY),
    *(FREE_TEXT, PERSONAL, COORDINATE, CATEGORY, _FILLER, HINT, _set("seconds minutes ms")),
    *(ENROLMENT, _set("vendor operator agency item product movie page")),
)
_PHRASES = {
    "pick up": "pickup",
    "[osp](lat|lon|lng|time)": r"start \1",
    "[de](lat|lon|lng|time)": r"end \1",
    "completed (?:at|on|time)": "end time",
    "(started|ended) on": r"\1 at",
    "drop off": "dropoff",
    "e mail": "email",
    "(?:fare|travel|smart|pay) card": "card",
    "(?:touch|tag|swipe)(?= (?:on|off|in|out) )": "tap",
    "tail ?num(?:ber)?": "vehicle id",
    "check (in|out)": r"check\1",  # no side: a bike is checked out where a rider would check in
}


@dataclass(frozen=True)
class ColumnName:
    """The words of a column's name, without filler words."""

    words: frozenset[str]
    filler: frozenset[str] = field(default=frozenset(), compare=False)

    @classmethod
    @lru_cache(maxsize=4096)
    def of(cls, text: str) -> Self:
        plain = "".join(
            c for c in unicodedata.normalize("NFKD", text[:200]) if not unicodedata.combining(c)
        )
        plain = re.sub(
            r"[(\[]m[)\]]", " meters ", re.sub(r":(token|float)$", "", plain), flags=re.I
        )
        spaced = re.sub(r"(?<=[a-z])(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z])", " ", plain).lower()
        spaced = " ".join(re.findall(r"[^\W\d_]+|\d+", spaced))
        for phrase, word in _PHRASES.items():
            spaced = re.sub(rf"\b{phrase}\b", word, spaced)
        words = {part for word in spaced.split() for part in _parts(word) or (word,)}
        if words & TIME:  # "created on" and "time in seconds" take no side
            words -= {"on"} if "tap" not in words else set()
            words -= {"in"} if words & _UNITS else set()
        if "rental" in words and words & (PLACE | COORDINATE) and not words & (START | END):
            words.add("start")  # opposite "return"
        if words & _TRIP and words & _SPANS and words <= _TRIP | _SPANS | {"time", "in"}:
            words = words - {"time", "in"} | {"duration"}
        return cls(frozenset(words - _FILLER), frozenset(words & _FILLER))

    def has(self, words: frozenset[str]) -> bool:
        return bool(self.words & words)

    def only(self, *kinds: frozenset[str]) -> bool:
        return bool(self.words) and self.words <= frozenset().union(*kinds)

    @property
    def side(self) -> Side | None:
        starts, ends = self.has(START), self.has(END)
        return None if starts == ends else "start" if starts else "end"

    @property
    def is_node(self) -> bool:
        """Such as "from", "origin" and "start station id"."""
        rest = (PLACE, ID, PERSON, MAYBE_PERSON, _set("name"))
        return self.side is not None and self.only(START, END, *rest)

    @property
    def is_sided_place(self) -> bool:
        """Such as "pickup census tract"."""
        other = COORDINATE | QUANTITY | CATEGORY - PLACE | TIME | _set("seq sequence")
        return self.side is not None and self.has(PLACE) and not self.has(other)

    @property
    def sideless(self) -> frozenset[str]:
        return self.words - START - END

    @property
    def is_place(self) -> bool:
        return self.has(PLACE) and self.only(PLACE, ID, _set("name"))

    @property
    def is_time(self) -> bool:
        rest = (START, END, PERIOD, _UNITS, _set("stop created event checkin checkout"))
        return self.has(TIME) and self.only(TIME, *rest)

    @property
    def is_period(self) -> bool:
        return self.has(PERIOD | _UNITS) and self.only(PERIOD, _UNITS, ID, START, END)

    @property
    def is_sample(self) -> bool:
        return self.has(SAMPLE) and self.only(SAMPLE, ID)

    @property
    def is_count(self) -> bool:
        """Such as "trip count" and "number of trips", but not "passenger count"."""
        whose = _TRAVELLERS | VEHICLE | _set("taken made") if self.has(_TRIPS) else frozenset()
        return self.has(COUNT) and self.only(COUNT, _OF_COUNTS, whose)

    @property
    def may_count(self) -> bool:
        """Such as "passengers", which in a file of single trips is the size of a party."""
        words = _TRAVELLERS | _set("boardings taps movements demand volume")
        return self.has(words) and self.only(words, COUNT, _OF_COUNTS) and not self.only(PERSON)

    @property
    def is_list(self) -> bool:
        """Such as JODIE's "comma separated list of features", which heads all further cells."""
        return self.words >= {"comma", "separated"} or self.words in ({"features"}, {"feats"})

    @property
    def is_passing_id(self) -> bool:
        """Such as "user day code": one traveller has many."""
        period = _set("day daily week weekly month monthly session")
        return (
            self.has(ID) and self.has(PERSON) and self.has(period) and self.only(ID, PERSON, period)
        )

    def is_id_of(self, things: frozenset[str]) -> bool:
        return self.has(things) and self.only(things, ID)

    @property
    def is_id_of_person(self) -> bool:
        """Such as "customer number", where "customer" alone may hold kinds of people."""
        return self.has(ID) and self.is_id_of(PERSON | MAYBE_PERSON | ENROLMENT)

    @property
    def is_id_of_thing(self) -> bool:
        """Such as "vendor" and "trip id"."""
        if self.has(PERSON | MAYBE_PERSON | ENROLMENT | HINT):
            return False
        return self.has(THING) or (bool(self.filler) and self.words <= ID)

    @property
    def carrier(self) -> Literal["driver", "device", "vehicle"] | None:
        """What the ids stand for, if the name says that many travellers may share one."""
        if self.has(DRIVER):
            return "driver"
        if self.has(DEVICE):
            return "device"
        return "vehicle" if self.has(VEHICLE) and not self.has(PERSON) else None

    @property
    def noun(self) -> str:
        """What one id stands for, in a person column that holds no travellers."""
        return self.carrier or ("id" if self.is_id_of_thing or self.is_passing_id else "vehicle")

    @property
    def names_people_as_nodes(self) -> bool:
        """Such as "sender" and "from user id", but not "customer zone" or "card reader"."""
        place = PLACE - _set("address addr ip node vertex") | _set("country reader validator")
        people = ACTOR - _set("device pass ticket token uid") | CORRESPONDENT
        return self.has(people | _set("ip mac")) and not self.has(place)

    @property
    def is_known(self) -> bool:
        someone = self.is_id_of(PERSON | MAYBE_PERSON | VEHICLE) or self.is_id_of_person
        someone |= self.is_id_of(ITEM)
        return someone or self.is_node or self.is_time or self.is_period or self.is_sample


@lru_cache(maxsize=4096)
def _parts(word: str) -> tuple[str, ...]:
    """Known words that were run together, as in "starttime" and "bikeid"."""
    if word in _KNOWN:
        return (word,)
    for cut in range(min(len(word) - 2, 12), 1, -1):
        if word[:cut] in _KNOWN and len(word) <= 30 and (rest := _parts(word[cut:])):
            return (word[:cut], *rest)
    return ()


def same_name(one: str, other: str) -> bool:
    """Equal but for case, spacing and punctuation."""
    first, second = (
        re.sub(r"[\W_]", "", unicodedata.normalize("NFKC", name)).casefold()
        for name in (one, other)
    )
    return bool(first) and first == second
