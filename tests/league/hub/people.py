"""Owners of champions, who use the site through its pages."""

import html
import json
import re
from datetime import timedelta

import httpx
from django.conf import settings
from django.test import Client
from django.urls import reverse
from django.utils import timezone

from tests.hub_standin import PLATFORM_ACCOUNT
from tests.league.factories import make_user
from tiltyard.league.accounts.models import User
from tiltyard.league.entries.entering import league_entry, why_not_play
from tiltyard.league.entries.models import Version
from tiltyard.league.entries.versions import record_check
from tiltyard.league.hub.client import ownership_code
from tiltyard.league.hub.models import Link
from tiltyard.league.jobs import Queue
from tiltyard.league.jobs.models import Job
from tiltyard.league.jobs.running import run_due_jobs

CHAMPION = """
    import os
    import chess

    def load(ctx):
        print("environment", dict(os.environ), ctx.data_dir and (ctx.data_dir / "book.txt").read_text())

    def get_move(state, fen, player):
        board = chess.Board(fen)
        return max(board.legal_moves, key=lambda m: (board.is_capture(m), hash((fen, m.uci())))).uci()
"""
MODEL = {"bot.py": CHAMPION, "config_model.json": json.dumps({"entrypoint": "bot.py"})}
BOOK = {"book.txt": "the opening book"}


def do_chores(after=timedelta()):
    run_due_jobs(timezone.now() + after, [Queue.CHORES])


def on_disk(digest):
    """Its folder and its archive, as far as they exist."""
    return sorted(path.suffix or "folder" for path in settings.DATA_DIR.rglob(f"{digest}*"))


def continue_with_hugging_face(client, **form):
    """Returns the site's answer to the browser's return from the Hub."""
    away = client.post(reverse("openid_connect_login", args=["huggingface"]), form)
    consent = httpx.get(away["Location"], trust_env=False).raise_for_status()
    return client.get(html.unescape(re.search('href="(.*?)"', consent.text)[1]))


class Owner:
    def __init__(self, hub, name="ada", *, guest=False):
        self.hub, self.name, self.client, self.is_guest = hub, name, Client(), guest
        self.pk = None if guest else make_user(name).pk
        self.sign_in()

    def sign_in(self):
        if self.is_guest:
            self.hub.visitor = {"sub": f"id-of-{self.name}", "preferred_username": self.name}
            continue_with_hugging_face(self.client)
            self.pk = int(self.client.session["_auth_user_id"])
        else:
            self.client.force_login(self.user)

    def sign_out(self):
        self.client.post(reverse("account_logout"))
        do_chores()

    @property
    def user(self):
        return User.objects.get(pk=self.pk)

    @property
    def entry(self):
        return league_entry(self.user, "chess")

    @property
    def link(self):
        return Link.objects.get(entry=self.entry)

    @property
    def why_not_play(self):
        return why_not_play(self.entry)

    def page(self, tab="gladiator", **form):
        """The tab's text, after sending the form if there is one."""
        url = reverse(f"hub:{tab}", args=[self.user.username])
        response = self.client.post(url, form, follow=True) if form else self.client.get(url)
        assert response.status_code == 200
        return html.unescape(response.text)

    def make_repos(self, data=None, name="bot", files=None):
        proof = {} if self.is_guest else {"AGL_VERIFY.txt": ownership_code(self.user)}
        gate = {} if self.is_guest else {"gated": "manual", "approved": {PLATFORM_ACCOUNT}}
        self.model = self.hub.add(f"{self.name}/{name}", MODEL | proof | (files or {}), **gate)
        self.data = data and self.hub.add(f"{self.name}/book", data | proof, kind="dataset")
        return self

    def connect(self, model=None, data=None):
        if model is None:
            model, data = self.model.id, self.data and self.data.id
        return self.page(action="connect", model_repo=model, data_repo=data or "")

    def recheck(self, verdict=Version.Status.PASSED, action="recheck"):
        """With a verdict, the model check is taken as done."""
        self.page(action=action)
        do_chores()
        for version in self.entry.versions.filter(checked_at=None) if verdict else ():
            record_check(version, verdict)
            Job.objects.filter(name="entries.validate").delete()
        do_chores()
        return self.entry.current

    def set_up(self, data=None, **options):
        self.make_repos(data, **options).connect()
        assert self.recheck()
        return self
