from django.urls import URLPattern, URLResolver, include, path

from tiltyard.league.events.pages import (
    editing,
    flags,
    following,
    managing,
    practice,
    projector,
    references,
    roster,
    similar,
    taking_part,
)

app_name = "events"

_stage = [
    path("", following.standings, name="stage"),
    path("results/", following.results, name="results"),
    path("rounds/", following.round_boards, name="latest_round"),
    path("rounds/<int:round_number>/", following.round_boards, name="round"),
    path("entrants/<int:pk>/", following.entrant, name="entrant"),
    path("export.<slug:extension>", following.export, name="export"),
]
_event: list[URLPattern | URLResolver] = [
    path("", taking_part.overview, name="overview"),
    path("team/", taking_part.team, name="team"),
    # The same page, at an address that may carry a large body.
    path("team/upload/", taking_part.team, name="upload"),
    path("practice/", practice.play, name="practice"),
    path("leave/", taking_part.leave, name="leave"),
    path("invitations/<int:pk>/drop/", taking_part.drop_invitation, name="drop_invitation"),
    path("entrants/", following.entrants, name="entrants"),
    path("entrants/<int:pk>/", managing.entrant, name="manage_entrant"),
    path("entrants/<int:pk>/deadline/", managing.deadline, name="deadline"),
    path("kits/<slug:language>.zip", following.kit, name="kit"),
    path("projector/", projector.show_projector, name="projector"),
    path("similar/", similar.pairs, name="similar"),
    path("similar/<int:first>/<int:second>/", similar.pair, name="similar_pair"),
    path("log/", following.log, name="log"),
    path("stages/<int:number>/", include(_stage)),
    path("fixtures/<int:pk>/", managing.fixture, name="fixture"),
    path("games/<int:pk>/flag/", flags.flag_game, name="flag_game"),
    path("flags/", flags.flags, name="flags"),
    path("flags/<int:pk>/", flags.flag, name="flag"),
    path("manage/", managing.manage, name="manage"),
    path("manage/file/", editing.amend, name="amend"),
    path("manage/roster/", roster.edit, name="roster"),
    path("manage/references/", references.edit, name="references"),
    path("manage/references/upload/", references.edit, name="upload_reference"),
    path("manage/rehearsal/", managing.rehearse, name="rehearsal"),
    path("manage/grades/", managing.show_grades, name="grades"),
]
urlpatterns = [
    path("competitions/", following.competitions, name="list"),
    path("competitions/new/", editing.create, name="create"),
    path("competitions/<slug:slug>/", include(_event)),
    path("docs/competitions/<slug:slug>/", following.rules, name="rules"),
]
