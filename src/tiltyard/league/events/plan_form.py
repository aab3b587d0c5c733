"""The usual questions about a competition, as a form over its file.

The file stays the truth. The form's answers are read from it, and only those that differ are written back,
so comments, and keys that the form knows nothing of, are kept.
"""

import re
import zoneinfo
from collections.abc import Mapping
from datetime import datetime, timedelta
from functools import cache
from typing import Any

import tomlkit
from django import forms
from django.utils import timezone

from tiltyard.competitions.loading import preset_text, with_preset
from tiltyard.competitions.model import Plan
from tiltyard.competitions.stages import HOUSE_KINDS, Gauntlet, Swiss, agent_label
from tiltyard.intake.contracts import all_contracts
from tiltyard.intake.resolve import list_house
from tiltyard.league.catalogue import games as catalogue
from tiltyard.league.events.forms import LocalTimeField
from tiltyard.league.events.kits import language_titles, languages_of
from tiltyard.sandbox.toolchains.described import PYTHON

PRESETS = {
    "course": "A course",
    "hackathon": "A one-day hackathon",
    "engines": "An engine tournament",
    "chessathon": "The AI Chessathon",
    "agl": "A Gladiator League tournament",
    "gcc": "The Global Chess Challenge",
}
_TWO = {"games_per_pairing": 2}
_LADDER = {"format": "ladder", "every": "30m", "anchors": {"random": 1000}} | _TWO
_SWISS = {"format": "swiss", "rounds": 7} | _TWO
_KNOCKOUT = {"format": "knockout"} | _TWO
# Each is named by its stages' formats.
_FORMATS: dict[str, tuple[str, list[Mapping[str, Any]]]] = {
    "gauntlet": (
        "A gauntlet, with a pass mark",
        [{"format": "gauntlet", "opponents": ["house:random"], "games": 10, "pass_mark": 0.6}],
    ),
    "round-robin": ("A round robin", [{"format": "round-robin"} | _TWO]),
    "swiss": ("A Swiss", [_SWISS]),
    "knockout": ("A knockout", [_KNOCKOUT]),
    "ladder": ("A ladder", [_LADDER]),
    "ladder swiss": ("A ladder, then a Swiss", [_LADDER, _SWISS]),
    "ladder knockout": ("A ladder, then a knockout", [_LADDER | {"advance": 8}, _KNOCKOUT]),
}
_TIME_TO_CHECK = timedelta(hours=1)


def start_from(preset: str, now: datetime) -> str:
    """Its file, set to begin tomorrow."""
    tomorrow = f"start = {now + timedelta(days=1):%Y-%m-%dT%H:00:00}\n"
    return re.sub(
        r"^timezone = .*\n", lambda line: line[0] + tomorrow, preset_text(preset), count=1, flags=re.M
    )


@cache
def _zones() -> list[tuple[str, str]]:
    return [(name, name.replace("_", " ")) for name in sorted(zoneinfo.available_timezones() | {"UTC"})]


class _WallClockField(LocalTimeField):
    """It has no zone, since the form asks for that beside it."""

    def to_python(self, value: Any) -> datetime | None:
        with timezone.override("UTC"):
            moment = super().to_python(value)
        return moment and moment.replace(tzinfo=None)


class PlanForm(forms.Form):
    name = forms.CharField(max_length=100)
    game = forms.ChoiceField()
    languages = forms.MultipleChoiceField(widget=forms.CheckboxSelectMultiple)
    visibility = forms.ChoiceField(
        label="Who may enter",
        choices=[("public", "Anyone"), ("private", "Only its roster, in private")],
        widget=forms.RadioSelect,
    )
    team_size = forms.IntegerField(label="People in a team", min_value=1, max_value=50)
    clock = forms.CharField(max_length=40, help_text="Seconds for each side, plus seconds a move: 10+0.1")
    start = _WallClockField(label="Play begins")
    deadline = _WallClockField(label="Uploads close", required=False)
    timezone = forms.ChoiceField(label="Time zone", choices=_zones)
    format = forms.ChoiceField()
    rounds = forms.IntegerField(label="Rounds of the Swiss", min_value=1, max_value=99, required=False)
    opponents = forms.CharField(
        max_length=20_000,
        required=False,
        help_text=f"With commas between. The house has {list_house(HOUSE_KINDS)}. Any other name is a "
        "reference agent, which you upload under Manage.",
    )
    games = forms.IntegerField(label="Games against each", min_value=1, max_value=10_000, required=False)
    pass_mark = forms.FloatField(label="Pass mark, in %", min_value=0, max_value=100, required=False)

    def __init__(self, text: str, plan: Plan, data: Mapping[str, Any] | None = None) -> None:
        """`plan` is what `text` gives."""
        self._text, self._plan = text, plan
        super().__init__(data, initial=_answers(plan))
        games = catalogue.offered() | {plan.game: plan.played}
        formats = {key: label for key, (label, _) in _FORMATS.items()}
        formats.setdefault(
            self.initial["format"], f"{', then '.join(each.title for each in plan.stages)}, as in the file"
        )
        for name, choices in (
            ("game", {name: game.title for name, game in games.items()}),
            ("languages", language_titles()),
            ("format", formats),
        ):
            self.fields[name].choices = list(choices.items())  # type: ignore[attr-defined]
        for name in self.fields.keys() - self.initial.keys():
            del self.fields[name]

    def text(self) -> str:
        """The file, with every answer that was changed. The form must be valid."""
        new = self.cleaned_data
        changed = {name for name, value in new.items() if value != self.initial[name]}
        if not changed:
            return self._text
        file = tomlkit.parse(self._text.lstrip("\ufeff").replace("\r\n", "\n"))
        for name in sorted(changed & {"name", "game", "visibility", "timezone", "start"}):
            file[name] = new[name]
        if "game" in changed and not isinstance(self._plan.openings, str):
            file["openings"] = "balanced"
        if "clock" in changed:
            _table(file, "limits")["clock"] = new["clock"]
        if "team_size" in changed:
            _table(file, "entry")["team_size"] = new["team_size"]
        if "languages" in changed:
            self._write_languages(_table(file, "entry"), new["languages"])
        if "deadline" in new and changed & {"start", "deadline"}:
            self._write_deadline(file, new["deadline"])
        if "format" in changed:
            _write_stages(file, _FORMATS[new["format"]][1])
        self._write_stage_answers(file, changed)
        return tomlkit.dumps(file)

    def _write_languages(self, entry: dict[str, Any], chosen: list[str]) -> None:
        python = [each.name for each in self._plan.entry.terms if each.python] or ["zip"]
        others = [name for name in chosen if name != PYTHON]
        programs = [each.name for each in all_contracts() if each.has_files and not each.python]
        entry["contracts"] = python * (PYTHON in chosen) + programs * bool(others)
        entry["languages"] = chosen if others else []

    def _write_deadline(self, file: dict[str, Any], deadline: datetime | None) -> None:
        """Also when only the start has moved, since a span from the start would move with it."""
        plan = self._plan
        if deadline is None:
            if plan.uploads_close:
                _table(file, "entry").update(uploads_close="none", lock="none")
            return
        entry = _table(file, "entry")
        entry["uploads_close"] = deadline
        if plan.entry.lock and plan.uploads_close:
            entry["lock"] = deadline + (plan.entry.lock - plan.uploads_close)
        elif plan.uploads_close is None:
            entry["lock"] = deadline + _TIME_TO_CHECK

    def _write_stage_answers(self, file: dict[str, Any], changed: set[str]) -> None:
        new = self.cleaned_data
        mark = new.get("pass_mark")
        values = {
            ("swiss", "rounds"): new["rounds"],
            ("gauntlet", "opponents"): [name.strip() for name in new["opponents"].split(",") if name.strip()],
            ("gauntlet", "games"): new["games"],
            ("gauntlet", "pass_mark"): "none" if mark is None else round(mark / 100, 8),
        }
        for (kind, key), value in values.items():
            if key in changed and value is not None and kind in new["format"].split():
                if "stages" not in file:
                    _write_stages(file, with_preset(tomlkit.parse(self._text).unwrap())["stages"])
                file["stages"][new["format"].split().index(kind)][key] = value


def _answers(plan: Plan) -> dict[str, Any]:
    """A question that does not apply to this file has none."""

    def wall_clock(moment: datetime) -> datetime:
        return moment.astimezone(plan.zone).replace(tzinfo=None, second=0, microsecond=0)

    entry, usual = plan.entry, _FORMATS["gauntlet"][1][0]
    swiss = next((each for each in plan.stages if isinstance(each, Swiss)), None)
    gauntlet = next(
        (each for each in plan.stages if isinstance(each, Gauntlet)), Gauntlet.model_validate(usual)
    )
    answers = {
        "name": plan.name,
        "game": plan.game,
        "visibility": plan.visibility,
        "clock": str(plan.rules.clock or "none"),
        "start": wall_clock(plan.start),
        "timezone": plan.timezone,
        "format": " ".join(each.format for each in plan.stages),
        "rounds": swiss.rounds if swiss else _SWISS["rounds"],
        "opponents": ", ".join(map(agent_label, gauntlet.opponents)),
        "games": gauntlet.games,
    }
    if not isinstance(gauntlet.pass_mark, dict):
        answers["pass_mark"] = None if gauntlet.pass_mark is None else _percent(gauntlet.pass_mark)
    if entry.mode == "season":
        answers["team_size"] = entry.team_size
    if entry.mode == "season" and not plan.plays_best_version:
        answers["deadline"] = plan.uploads_close and wall_clock(plan.uploads_close)
    if entry.takes_files:
        answers["languages"] = languages_of(entry)
    return answers


def _percent(share: float) -> float:
    percent = round(share * 100, 6)
    return int(percent) if percent.is_integer() else percent


def _table(file: dict[str, Any], name: str) -> Any:
    return file.setdefault(name, {})


def _write_stages(file: dict[str, Any], stages: list[Mapping[str, Any]]) -> None:
    tables = tomlkit.aot()
    for stage in stages:
        table = tomlkit.table()
        for key, value in stage.items():
            table[key] = tomlkit.inline_table() if isinstance(value, dict) else value
            if isinstance(value, dict):
                table[key].update(value)
        tables.append(table)
    file.pop("stages", None)
    file["stages"] = tables
