"""An entrant's place in a competition and the version that plays for them, as pages and the API tell it."""

from collections.abc import Iterable
from dataclasses import dataclass

from tiltyard.competitions.places import Place
from tiltyard.league.entries.models import Version
from tiltyard.league.events.deadlines import takes_latecomers
from tiltyard.league.events.models import Event, Registration
from tiltyard.league.events.snapshots import snapshot

_HEADINGS = {
    Place.WAITING: "This stage is over for you",
    Place.KNOCKED_OUT: "You are knocked out",
    Place.NOT_SEEDED: "You are not in this stage",
    Place.FINISHED: "Play is over",
    Place.CANCELLED: "The competition is cancelled",
    Place.WITHDRAWN: "Withdrawn",
    Place.DISQUALIFIED: "Disqualified",
}
_EXPLANATIONS = {
    Place.WAITING: "Who goes on is settled when the next stage begins.",
    Place.NOT_SEEDED: "It began with those who had gone on and had a version that could play.",
}
_TONES = {Place.ENTERED: "good", Place.PLAYING: "good", Place.DISQUALIFIED: "bad"}


@dataclass(frozen=True)
class Placing:
    registration: Registration
    place: Place
    # The number of the version that is paired for games that are still open.
    playing: int | None

    @property
    def plays_next(self) -> int | None:
        """The number of the version that a later round would take."""
        own = self.registration
        return own.version.number if self.place.is_in and own.version and own.is_version_known else None

    @property
    def heading(self) -> str:
        return _HEADINGS.get(self.place, "You are in")

    @property
    def tone(self) -> str:
        return _TONES.get(self.place, "")

    @property
    def explanation(self) -> str:
        if self.place not in (Place.ENTERED, Place.PLAYING):
            return _EXPLANATIONS.get(self.place, self.registration.reason)
        if self.playing and self.plays_next not in (None, self.playing):
            return f"Version {self.playing} plays this round, and version {self.plays_next} any later one."
        if number := self.playing or self.plays_next:
            return f"Version {number} plays."
        if self.registration.is_version_known:
            return "It has no agent that can play yet."
        return "Its best submission counts."

    @property
    def version_label(self) -> str:
        if numbers := dict.fromkeys(filter(None, (self.playing, self.plays_next))):
            return ", then ".join(f"v{number}" for number in numbers)
        if not self.place.is_in:
            return ""
        return "nothing yet" if self.registration.is_version_known else "its best"

    def with_roles(self, versions: Iterable[Version]) -> list[tuple[Version, str]]:
        roles = {self.playing: "plays this round", self.plays_next: "plays any later round"}
        if self.playing in (None, self.plays_next):
            roles = {self.plays_next: "plays"}
        return [(version, roles.get(version.number, "")) for version in versions]


def placings(event: Event, registrations: Iterable[Registration]) -> list[Placing]:
    seen = snapshot(event)
    places, paired = seen.places.by_competitor, seen.places.paired_versions
    stages = seen.state.stages
    takes_more = takes_latecomers(event) and len(stages) == 1 and not stages[0].finished

    def place_of(team: Registration) -> Place:
        # Someone may have joined since `event` was read.
        place = places.get(team.pk, Place.ENTERED)
        return Place.ENTERED if place is Place.NOT_SEEDED and takes_more and team.deadline else place

    return [
        Placing(each, place_of(each), seen.state.version_numbers.get(paired.get(each.pk)))
        for each in registrations
    ]


def placing_of(event: Event, registration: Registration) -> Placing:
    return placings(event, [registration])[0]
