"""The owner has a team in a season that is under way. The other user is invited to it, and has not joined."""

from tests.league.events.running import Run
from tests.league.factories import make_user, zip_upload
from tests.league.routes import ORGANISERS, PUBLIC, SIGN_IN, USERS_REDIRECTED, Route
from tiltyard.games import Colour
from tiltyard.league.events import judging, registration
from tiltyard.league.events.models import Comparison

SEASON = '[entry]\nteam_size = 3\n[[stages]]\nformat = "ladder"\nrounds = 2\nanchors = {}\n'
FILE = 'extends = "agl"\nstart = 2150-01-01'


def prepare(w):
    w.run = run = Run(w.organiser, SEASON)
    w.team = run.join(w.owner)
    run.add_version(w.team, {"agent.py": b"secret_heuristic = 1"})
    run.enter(1)
    (w.fixture,) = run.begin()
    run.finish(w.fixture)
    registration.invite(run.event, w.owner, "other", run.now)
    w.invitation = w.team.invitations.get()
    side = Colour.WHITE if w.fixture.white == w.team else Colour.BLACK
    w.flag = judging.raise_flag(run.event, run.users[1], w.fixture.game, side, "Suspicious.", run.now)
    w.reference = run.add_reference("staff")
    ids = list(run.event.registrations.entrants().values_list("version", flat=True))
    Comparison.objects.create(event=run.event, finished_at=run.now, pairs=[[*ids, 0.5]])
    w.pair = "/".join(map(str, ids))
    make_user("spare")


CUP, API = "/competitions/cup", "/api/competitions/cup"
ORGANISERS_REDIRECTED = (SIGN_IN, 403, 403, 302)
ORGANISERS_CALL, ORGANISERS_READ = (401, 403, 403, 204), (401, 403, 403, 200)
REASON, ACCEPT = {"reason": "Because."}, {"rules_version": 1, "accept": "on"}
ROSTER = {"text": "email,name,id\nowner@example.org,Olive Owner,007"}


def post(path, statuses, data=None):
    return Route(path, statuses, method="POST", data=data)


def call(path, statuses, json=None, method="POST"):
    return Route(path, statuses, method=method, json=json or {})


ROUTES = [
    Route("events:list", PUBLIC),
    Route("/docs/competitions/cup/", PUBLIC),
    Route("/docs/setup/?competition=cup", PUBLIC),
    *(Route(f"{CUP}/{page}", PUBLIC) for page in ("", "entrants/", "log/", "fixtures/{w.fixture.pk}/")),
    *(
        Route(f"{CUP}/stages/1/{page}", PUBLIC)
        for page in (
            "",
            "results/",
            "rounds/",
            "rounds/1/",
            "entrants/{w.team.pk}/",
            "export.csv",
            "export.json",
        )
    ),
    Route("/games/{w.fixture.game_id}/", PUBLIC),
    post(f"{CUP}/", (SIGN_IN, 302, 200, 302), ACCEPT | {"do": "join", "team_name": "New"}),
    post(
        f"{CUP}/",
        (SIGN_IN, 302, 404, 404),
        lambda w: ACCEPT | {"do": "accept", "invitation": w.invitation.pk},
    ),
    Route(f"{CUP}/team/", (SIGN_IN, 302, 200, 302)),
    post(f"{CUP}/team/", USERS_REDIRECTED, {"do": "invite", "username": "spare"}),
    post(f"{CUP}/team/upload/", USERS_REDIRECTED, lambda w: {"do": "upload", "file": zip_upload()}),
    post(f"{CUP}/leave/", USERS_REDIRECTED),
    post(CUP + "/invitations/{w.invitation.pk}/drop/", (SIGN_IN, 302, 302, 404)),
    Route(CUP + "/games/{w.fixture.game_id}/flag/", (SIGN_IN, 403, 200, 200)),
    post(CUP + "/games/{w.fixture.game_id}/flag/", (SIGN_IN, 403, 302, 302), REASON | {"colour": "white"}),
    Route("events:create", ORGANISERS),
    post("/competitions/new/", ORGANISERS_REDIRECTED, {"slug": "next", "text": FILE}),
    *(
        Route(f"{CUP}/{page}", ORGANISERS)
        for page in ("manage/", "manage/file/", "flags/", "flags/{w.flag.pk}/", "entrants/{w.team.pk}/")
    ),
    post(f"{CUP}/manage/", ORGANISERS_REDIRECTED, {"do": "pause"}),
    post(f"{CUP}/manage/file/", ORGANISERS_REDIRECTED, lambda w: {"text": w.run.text}),
    post(CUP + "/flags/{w.flag.pk}/", ORGANISERS_REDIRECTED, {"verdict": "cleared", "finding": "Fine."}),
    post(CUP + "/entrants/{w.team.pk}/", ORGANISERS_REDIRECTED, REASON | {"action": "disqualify"}),
    post(CUP + "/fixtures/{w.fixture.pk}/", (403, 403, 403, 302), REASON | {"ruling": "replay"}),
    Route("/api/competitions", PUBLIC),
    Route("/api/competitions/presets", PUBLIC),
    *(
        Route(API + path, PUBLIC)
        for path in (
            "",
            "/rules",
            "/entrants",
            "/log",
            "/stages/1",
            "/stages/1/rounds/1",
            "/stages/1/export.csv",
        )
    ),
    Route(f"{API}/me", (401, 200, 200, 200)),
    call(f"{API}/join", (401, 201, 409, 201), ACCEPT),
    call(f"{API}/accept", (401, 409, 204, 409), ACCEPT),
    call(f"{API}/leave", (401, 409, 204, 409)),
    call(f"{API}/invitations", (401, 409, 204, 409), {"username": "spare"}),
    call(API + "/invitations/{w.invitation.pk}/accept", (401, 204, 404, 404), ACCEPT),
    call(API + "/invitations/{w.invitation.pk}", (401, 204, 204, 404), method="DELETE"),
    post(f"{API}/upload", (401, 409, 202, 409), lambda w: {"file": zip_upload()}),
    call(
        f"{API}/flag", (401, 403, 201, 201), lambda w: REASON | {"game": w.fixture.game_id, "colour": "black"}
    ),
    call("/api/competitions/check", ORGANISERS_READ, {"text": FILE}),
    call("/api/competitions/new", (401, 403, 403, 201), {"slug": "next", "text": FILE}),
    call(f"{API}/amend", ORGANISERS_CALL, lambda w: {"text": w.run.text}),
    call(f"{API}/announce", ORGANISERS_CALL, {"text": "Hello."}),
    call(f"{API}/password", ORGANISERS_CALL, {"password": "sesame"}, "PUT"),
    *(
        call(f"{API}/{role}/spare", ORGANISERS_CALL, method=method)
        for role in ("organisers", "judges", "invited")
        for method in ("PUT", "DELETE")
    ),
    Route(f"{CUP}/manage/roster/", ORGANISERS),
    post(f"{CUP}/manage/roster/", ORGANISERS_REDIRECTED, ROSTER),
    Route(f"{API}/roster", ORGANISERS_READ),
    *(Route(f"{CUP}/manage/{page}/", ORGANISERS) for page in ("references", "grades", "rehearsal")),
    post(f"{CUP}/manage/references/", ORGANISERS_REDIRECTED, {"remove": "staff"}),
    post(
        f"{CUP}/manage/references/upload/",
        ORGANISERS_REDIRECTED,
        lambda w: {"name": "new", "file": zip_upload()},
    ),
    *(Route(f"{API}/{path}", ORGANISERS_READ) for path in ("references", "grades.csv")),
    post(f"{API}/references/new/upload", (401, 403, 403, 202), lambda w: {"file": zip_upload()}),
    call(f"{API}/references/staff", ORGANISERS_CALL, method="DELETE"),
    Route(CUP + "/entrants/{w.team.pk}/deadline/", ORGANISERS),
    post(CUP + "/entrants/{w.team.pk}/deadline/", ORGANISERS_REDIRECTED, {"deadline": ""}),
    call(API + "/entrants/{w.team.pk}/deadline", ORGANISERS_CALL, {"deadline": None}, "PUT"),
    post(f"{CUP}/manage/rehearsal/", ORGANISERS_REDIRECTED),
    call(f"{API}/rehearsal", (401, 403, 403, 202)),
    Route(f"{API}/rehearsal", (401, 403, 403, 404)),
    *(
        Route(path, PUBLIC)
        for path in (f"{CUP}/projector/", f"{CUP}/kits/python.zip", f"{API}/kits/python.zip")
    ),
    *(Route(f"{CUP}/similar/{pair}", ORGANISERS) for pair in ("", "{w.pair}/")),
    *(Route(f"{API}/similar{pair}", ORGANISERS_READ) for pair in ("", "/{w.pair}")),
    post(f"{CUP}/similar/", ORGANISERS_REDIRECTED),
    call(f"{API}/similar", (401, 403, 403, 202)),
    Route(f"{CUP}/practice/", (SIGN_IN, 302, 200, 302)),
    post(f"{CUP}/practice/", USERS_REDIRECTED, {"opponent": "reference:staff"}),
    Route(f"{API}/practice", (401, 409, 200, 409)),
    call(f"{API}/practice", (401, 409, 201, 409), {"opponent": "house:random"}),
    call(f"{API}/practice/willing", (401, 409, 204, 409), {"willing": True}, "PUT"),
    Route("/agents/versions/{w.reference.pk}/files/agent.py", (SIGN_IN, 404, 404, 200)),
    call(f"{API}/roster", ORGANISERS_READ, ROSTER, "PUT"),
    *(call(f"{API}/{act}", ORGANISERS_CALL, REASON) for act in ("pause", "resume", "cancel")),
    call(f"{API}/confirm", (401, 403, 403, 409)),
    call(API + "/entrants/{w.team.pk}", ORGANISERS_CALL, REASON | {"action": "withdraw"}),
    call(API + "/fixtures/{w.fixture.pk}/result", ORGANISERS_CALL, REASON | {"result": "*"}),
    call(API + "/fixtures/{w.fixture.pk}/replay", ORGANISERS_CALL, REASON),
    *(
        Route(f"{API}/flags{path}", ORGANISERS_READ)
        for path in ("", "/{w.flag.pk}/files", "/{w.flag.pk}/file?name=agent.py")
    ),
    call(
        API + "/flags/{w.flag.pk}/verdict", ORGANISERS_CALL, {"verdict": "disqualified", "finding": "Engine."}
    ),
]
