"""Who is told what, with a real SMTP server on loopback and with none."""

import email
import email.policy
import re
from datetime import timedelta

import pytest
from aiosmtpd.controller import Controller
from django.test import Client
from django.urls import reverse
from django.utils import timezone

from tests.league.events.running import SWISS, Run
from tests.league.factories import PASSWORD, make_user, make_version
from tests.league.server import post
from tests.services import free_ports
from tests.support import eventually
from tiltyard.games import Colour, Result
from tiltyard.league.accounts.handlers import remove_expired
from tiltyard.league.accounts.inbox import COPIES_PER_HOUR, notify
from tiltyard.league.accounts.models import Letter, Notice, User
from tiltyard.league.community import forum
from tiltyard.league.community.models import Category
from tiltyard.league.events import arbitrating, judging, organising, registration, roles
from tiltyard.league.events.models import Flag
from tiltyard.league.jobs import Queue
from tiltyard.league.jobs.running import run_due_jobs
from tiltyard.league.lobby.challenges import Terms, cancel_challenge, create_challenge, join_challenge

pytestmark = pytest.mark.django_db


class MailServer(Controller):
    def __init__(self):
        self.received, self.is_refusing = [], False
        super().__init__(self, "127.0.0.1", *free_ports(1), server_hostname="localhost", ready_timeout=60)

    async def handle_DATA(self, server, session, envelope):
        if self.is_refusing:
            return "451 Try again later"
        self.received.append(
            (envelope.rcpt_tos, email.message_from_bytes(envelope.content, policy=email.policy.default))
        )
        return "250 OK"


@pytest.fixture
def mail_server():
    server = MailServer()
    server.start()
    yield server
    server.stop()


@pytest.fixture
def smtp(mail_server, configure, settings):
    configure(smtp={"host": "127.0.0.1"}, public_url="league.example.org")
    settings.EMAIL_BACKEND = "django.core.mail.backends.smtp.EmailBackend"
    settings.EMAIL_HOST, settings.EMAIL_PORT, settings.EMAIL_USE_TLS = "127.0.0.1", mail_server.port, False
    return mail_server


def news(user):
    """The subjects of what has come since the last look."""
    unread = user.inbox.filter(is_read=False)
    subjects = list(unread.order_by("pk").values_list("notice__subject", flat=True))
    unread.update(is_read=True)
    return subjects


def tell(user, subject="News", text=""):
    notify(User.objects.filter(pk=user.pk), subject, text, path="/lobby/", about=user)


def send_mail(**later):
    run_due_jobs(timezone.now() + timedelta(minutes=1) + timedelta(**later), [Queue.CHORES])


def test_with_no_mail_server_the_header_counts_and_the_inbox_shows(client):
    client.force_login(ada := make_user())
    tell(ada, "<b>One</b>", "<script>two</script>"), tell(ada, "Three"), tell(ada, "Three"), tell(make_user())
    assert 'aria-label="Inbox, 2 unread"' in client.get("/forum/").text
    page = client.get("/inbox/").text
    assert "&lt;b&gt;One" in page and "&lt;script&gt;two" in page and page.count(">New<") == 2
    assert 'aria-label="Inbox"' in page and "not by email" in page
    assert ">New<" not in client.get("/inbox/").text
    send_mail()
    assert not Letter.objects.exists()


def test_with_no_mail_server_no_page_says_that_mail_was_sent(client):
    client.force_login(make_user())
    answers = [
        client.post(reverse("account_email"), {"email": "new@example.org", "action_add": ""}, follow=True)
    ]
    answers += [Client().post(reverse("account_reset_password"), {"email": "new@example.org"}, follow=True)]
    answers += [
        Client().get(reverse(f"account_{page}"))
        for page in ("reset_password_done", "email_verification_sent")
    ]
    for answer in answers:
        assert "sends no email" in answer.text and not re.search(r"\bsent\b", answer.text)


def test_a_checks_verdict_is_told():
    ada = make_user()
    for status in ("passed", "failed", "error"):
        make_version(ada, status=status)
    assert news(ada) == [
        "Chess: version 1 passed its check",
        "Chess: version 2 failed its check",
        "Chess: version 3 could not be checked",
    ]


def test_a_challenge_is_told_for_as_long_as_it_stands():
    ada, bob = make_user("ada"), make_user("bob")
    make_version(ada)
    entry = make_version(bob).entry
    news(ada), news(bob)
    cancel_challenge(ada, create_challenge(ada, Terms(), entry))
    assert news(bob) == []
    challenge = create_challenge(ada, Terms(), entry)
    assert news(bob) == ["ada-bot challenges you"]
    cancel_challenge(bob, challenge)
    join_challenge(bob, create_challenge(ada, Terms(), entry))
    assert (news(ada), news(bob)) == (["bob-bot declined your challenge", "Your challenge was accepted"], [])


def test_a_competition_tells_those_whom_each_thing_concerns():
    boss, ada, bob, eve, judge = make_user(organiser=True), *(make_user() for _ in range(4))
    run = Run(boss, f"[entry]\nteam_size = 2\n{SWISS}")

    def told():
        people = {"boss": boss, "ada": ada, "bob": bob, "eve": eve, "judge": judge}
        return {
            name: [each.partition(": ")[2] for each in new]
            for name, user in people.items()
            if (new := news(user))
        }

    team, rivals = run.join(ada, team_name="Larks"), run.join(eve)
    registration.invite(run.event, ada, bob.username, run.now)
    registration.accept_invitation(team.invitations.get(), 1, run.now)
    roles.set_role(run.event, boss, "judge", judge.username, True, run.now)
    assert told() == {
        "bob": ["Larks invites you to their team"],
        "ada": ["someone has joined your team"],
        "judge": ["you are now a judge"],
    }
    run.add_version(team), run.add_version(rivals)
    assert set(told()) == {"ada", "bob", "eve"}
    (fixture,) = run.begin()
    run.finish(fixture)
    arbitrating.score(run.event, boss, fixture, Result.DRAW, "A bug.", run.now)
    organising.announce(run.event, boss, "Hello.", run.now)
    assert told() == {
        name: ["an organiser has set the result of your game", "an announcement"]
        for name in ("ada", "bob", "eve")
    }
    side = Colour.WHITE if fixture.white == team else Colour.BLACK
    flag = judging.raise_flag(run.event, eve, fixture.game, side, "Too good.", run.now)
    assert told() == {name: ["a flagged game waits for a judge"] for name in ("boss", "judge")}
    judging.decide(flag, judge, Flag.Verdict.DISQUALIFIED, "An engine.", run.now)
    assert told() == {
        "eve": ["your flag is decided"],
        "ada": ["you are disqualified"],
        "bob": ["you are disqualified"],
    }


def test_the_forum_tells_of_replies_reports_and_rulings():
    boss, ada, bob, now = make_user(organiser=True), make_user(), make_user(), timezone.now()
    topic = forum.start_topic(ada, Category.objects.create(slug="a", name="A"), "Why?", "Text", now)
    posts = [forum.reply(user, topic, "Because.", now) for user in (ada, bob, bob)]
    forum.report(ada, posts[1])
    forum.rule_on(boss, posts[1], hidden=True)
    assert [news(user) for user in (ada, boss, bob)] == [
        ["There are new replies to “Why?”"],
        ["A post has been reported"],
        ["An organiser has hidden a post of yours"],
    ]


def test_the_api_lists_and_marks_only_ones_own(client):
    client.force_login(ada := make_user())
    tell(bob := make_user()), tell(ada, "One"), tell(ada, "Two")
    two, one = client.get("/api/inbox").json()
    assert client.post(f"/api/inbox/{one['id']}/read").status_code == 204
    assert client.get("/api/inbox?unread=true").json() == [two] and news(bob) == ["News"]


def test_old_notices_go():
    tell(make_user())
    remove_expired(timezone.now() + timedelta(days=89))
    assert Notice.objects.exists()
    remove_expired(timezone.now() + timedelta(days=91))
    assert not Notice.objects.exists()


def test_mail_is_a_copy_for_each_person_who_wants_one(smtp, client):
    people = [make_user(name) for name in ("ada", "bob", "eve")]
    client.force_login(people[2])
    client.post("/inbox/copies/", {"copies": "off"})
    notify(User.objects.all(), "Équipe\nBcc: x@example.org", "Où ?", path="/lobby/", about=people[0])
    send_mail()
    assert [recipients for recipients, _ in smtp.received] == [["ada@example.org"], ["bob@example.org"]]
    message = smtp.received[0][1]
    assert message["Subject"] == "[Tiltyard] Équipe Bcc: x@example.org"
    assert message.get_content().split()[:3] == ["Où", "?", "https://league.example.org/lobby/"]
    assert all(news(user) for user in people)


def test_a_copy_waits_out_a_refusal_and_nobody_can_be_flooded(smtp):
    ada, smtp.is_refusing = make_user(), True
    for number in range(COPIES_PER_HOUR + 1):
        tell(ada, f"News {number}")
    run_due_jobs(queues=[Queue.CHORES])
    assert (smtp.received, Letter.objects.count()) == ([], COPIES_PER_HOUR)
    smtp.is_refusing = False
    send_mail(hours=1)
    assert (len(smtp.received), len(news(ada))) == (COPIES_PER_HOUR, COPIES_PER_HOUR + 1)


def test_a_real_site_confirms_an_address_through_its_mail_server(migrated_site, mail_server, tmp_path):
    variables = {
        "HOST": "127.0.0.1",
        "PORT": str(mail_server.port),
        "SECURITY": "none",
        "SENDER": "league@example.org",
    }
    fields = {"username": "ada", "agent_name": "Ada", "country": "GB", "email": "ada@example.org"}
    with (
        migrated_site(tmp_path, {f"TILTYARD_SMTP_{key}": value for key, value in variables.items()}) as site,
        site.client() as client,
    ):
        post(client, "/accounts/signup/", fields | {"password1": PASSWORD})
        ((recipients, message),) = eventually(lambda: mail_server.received, 120)
        assert (recipients, message["From"]) == (["ada@example.org"], "league@example.org")
        post(client, re.search(r"http://\S+", message.get_content())[0])
        assert "Copies go to ada@example.org" in client.get("/inbox/").text
