"""A Hugging Face Hub on loopback: repos, gating, paged lists, downloads, sign-in, and its ways of failing."""

import base64
import contextlib
import hashlib
import html
import json
import re
import secrets
import textwrap
import threading
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qsl, quote, unquote, urlencode, urlsplit

PLATFORM_ACCOUNT = "TiltyardLeague"
PLATFORM_TOKEN = "hf_platformTokenThatMustStaySecret"
CLIENT_ID, CLIENT_SECRET = "tiltyard-client", "tiltyard-client-secret"
_API = re.compile(r"/api/(model|dataset)s/([^/]+/[^/]+)(?:/(revision|tree|auth-check)(?:/([^/]+))?)?/?")
_DOWNLOAD = re.compile(r"/(datasets/)?([^/]+/[^/]+)/resolve/([^/]+)/(.+)")


@dataclass
class Repo:
    id: str
    gated: str | bool = False
    private: bool = False
    approved: set = field(default_factory=set)
    commits: dict = field(default_factory=dict)
    sha: str | None = None
    refs: dict = field(default_factory=dict)

    def push(self, files, ref=None):
        """Commits these changes, to the main branch unless a ref is named. None deletes a file."""
        changed = {**self.commits.get(self.sha, {".gitattributes": b"*.bin filter=lfs\n"}), **files}
        sha = secrets.token_hex(20)
        self.commits[sha] = {
            name: content if isinstance(content, bytes) else textwrap.dedent(content).encode()
            for name, content in changed.items()
            if content is not None
        }
        if ref:
            self.refs[ref] = sha
        else:
            self.sha = sha
        return sha

    def resolve(self, revision):
        return self.sha if revision in (None, "main") else self.refs.get(unquote(revision), revision)


class StandInHub:
    """Use it as a context manager. `url` is its endpoint."""

    def __init__(self):
        self.repos = {}
        self.tokens = {PLATFORM_TOKEN: PLATFORM_ACCOUNT}
        # Each as (method, path, token or None).
        self.requests = []
        self.page_size = 1000
        self.hide_sizes = False
        self.honours_ranges = True
        # Each download's file, and the byte that it began at.
        self.starts = []
        # Whoever is signed in to the Hub in the browser.
        self.visitor = {"sub": "64ab0001", "preferred_username": "ada"}
        self.grants = {}
        self.mishaps = []
        self._server = ThreadingHTTPServer(("127.0.0.1", 0), _Handler)
        self._server.hub = self
        self.url = f"http://127.0.0.1:{self._server.server_port}"

    def __enter__(self):
        threading.Thread(target=self._server.serve_forever, args=(0.01,), daemon=True).start()
        return self

    def __exit__(self, *_):
        self._server.shutdown()
        self._server.server_close()

    def add(self, repo_id, files, *, kind="model", **settings):
        repo = self.repos[kind, repo_id.lower()] = Repo(repo_id, **settings)
        repo.push(files)
        return repo

    def on(self, part_of_path, mishap, times=1):
        """A mishap is a status to answer with, "cut", "garble", "lose", or a function to call first."""
        self.mishaps += [(part_of_path, mishap)] * times

    def downloads(self):
        return [path for method, path, _ in self.requests if method == "GET" and "/resolve/" in path]


class _Handler(BaseHTTPRequestHandler):
    def log_message(self, *_):
        pass

    def handle(self):
        # A client may give up before its answer.
        with contextlib.suppress(ConnectionError):
            super().handle()

    def do_GET(self):
        self.hub = hub = self.server.hub
        address = urlsplit(self.path)
        self.query = dict(parse_qsl(address.query))
        self.token = self.headers.get("Authorization", "").removeprefix("Bearer ") or None
        hub.requests.append((self.command, self.path, self.token))
        self.mishap = None
        if due := next((item for item in hub.mishaps if item[0] in self.path), None):
            hub.mishaps.remove(due)
            self.mishap = due[1]
        if callable(self.mishap):
            self.mishap()
        if isinstance(self.mishap, int):
            self.send(self.mishap, {"error": "Not now."}, {"RateLimit": '"api";r=0;t=0'})
        elif address.path.startswith(("/oauth/", "/.well-known/")):
            self.sign_in(address.path)
        elif self.token and self.token not in hub.tokens:
            self.send(401, {}, {"X-Error-Message": "Invalid username or password."})
        elif found := _API.fullmatch(address.path):
            self.api(*found.groups())
        elif found := _DOWNLOAD.fullmatch(address.path):
            self.download("dataset" if found[1] else "model", found[2], found[3], unquote(found[4]))
        else:
            self.send(404, {})

    do_HEAD = do_POST = do_GET

    def send(self, status, body, headers=None):
        kind = "application/octet-stream" if isinstance(body, bytes) else "application/json"
        body = body if isinstance(body, bytes) else json.dumps(body).encode()
        self.send_response(status)
        for name, value in {"Content-Type": kind, "Content-Length": len(body), **(headers or {})}.items():
            self.send_header(name, str(value))
        self.end_headers()
        if self.command != "HEAD":
            spoiled = {"cut": body[: len(body) // 2], "garble": body[::-1]}
            self.wfile.write(spoiled.get(self.mishap, body))

    def find(self, kind, repo_id, revision, *, reading):
        """The repo and SHA, or a pair of None once an answer has been sent."""
        repo = self.hub.repos.get((kind, repo_id.lower()))
        account = self.hub.tokens.get(self.token)
        is_owner = repo and account == repo.id.split("/")[0]
        if not repo or (repo.private and not is_owner):
            self.send(404 if account else 401, {}, {"X-Error-Code": "RepoNotFound"})
        elif repo.id != repo_id:
            self.send(307, b"", {"Location": self.path.replace(repo_id, repo.id, 1)})
        elif reading and repo.gated and not is_owner and account not in repo.approved:
            self.send(403 if account else 401, {}, {"X-Error-Code": "GatedRepo"})
        elif (sha := repo.resolve(revision)) not in repo.commits:
            self.send(404, {}, {"X-Error-Code": "RevisionNotFound"})
        else:
            return repo, sha
        return None, None

    def api(self, kind, repo_id, call, revision):
        repo, sha = self.find(kind, repo_id, revision, reading=call == "auth-check")
        if not repo:
            return
        files = repo.commits[sha]
        if call != "tree":
            sized = "blobs" in self.query and not self.hub.hide_sizes
            siblings = [
                {"rfilename": name, **({"size": len(files[name])} if sized else {})} for name in files
            ]
            info = {"id": repo.id, "sha": sha, "private": repo.private, "gated": repo.gated}
            self.send(200, {**info, "siblings": siblings})
            return
        start = int(self.query.get("cursor", 0))
        end = start + self.hub.page_size
        following = f"{self.hub.url}/api/{kind}s/{repo.id}/tree/{sha}?recursive=true&cursor={end}"
        page = [self.describe(name, files[name]) for name in sorted(files)[start:end]]
        self.send(200, page, {"Link": f'<{following}>; rel="next"'} if end < len(files) else {})

    def describe(self, name, content):
        size = None if self.hub.hide_sizes else len(content)
        entry = {"type": "file", "path": name, "size": size, "oid": _blob_id(content)}
        if name.endswith(".bin"):
            large = {"oid": hashlib.sha256(content).hexdigest(), "size": size, "pointerSize": 130}
            entry |= {"oid": _blob_id(b"pointer"), "lfs": large}
        return entry

    def download(self, kind, repo_id, revision, name):
        repo, sha = self.find(kind, repo_id, revision, reading=True)
        if repo and (name not in repo.commits[sha] or self.mishap == "lose"):
            self.send(404, {}, {"X-Error-Code": "EntryNotFound", "X-Repo-Commit": sha})
        elif repo:
            content = repo.commits[sha][name]
            headers = {"X-Repo-Commit": sha, "ETag": f'"{_blob_id(content)}"'}
            wanted = self.hub.honours_ranges and re.fullmatch(r"bytes=(\d+)-", self.headers.get("Range", ""))
            start = int(wanted[1]) if wanted else 0
            self.hub.starts.append((name, start))
            if wanted:
                headers["Content-Range"] = f"bytes {start}-{len(content) - 1}/{len(content)}"
            self.send(200 if not wanted else 206 if start < len(content) else 416, content[start:], headers)

    def sign_in(self, path):
        hub = self.hub
        if path == "/.well-known/openid-configuration":
            endpoints = {"authorization": "authorize", "token": "token", "userinfo": "userinfo"}
            described = {f"{name}_endpoint": f"{hub.url}/oauth/{end}" for name, end in endpoints.items()}
            methods = ["client_secret_basic", "client_secret_post"]
            self.send(200, {"issuer": hub.url, "token_endpoint_auth_methods_supported": methods, **described})
        elif path == "/oauth/authorize":
            self.authorize()
        elif path == "/oauth/token":
            form = dict(parse_qsl(self.rfile.read(int(self.headers["Content-Length"])).decode()))
            challenge, visitor = hub.grants.pop(form.get("code"), (None, None))
            answer = hashlib.sha256(form.get("code_verifier", "").encode()).digest()
            basic = "Basic " + base64.b64encode(f"{CLIENT_ID}:{CLIENT_SECRET}".encode()).decode()
            is_client = self.token == basic or form.get("client_secret") == CLIENT_SECRET
            if not is_client or challenge != base64.urlsafe_b64encode(answer).rstrip(b"=").decode():
                self.send(400, {"error": "invalid_grant"})
                return
            access = f"hf_oauth_{secrets.token_hex(8)}"
            hub.grants[access] = visitor
            self.send(200, {"access_token": access, "token_type": "bearer", "expires_in": 3600})
        elif path == "/oauth/userinfo" and self.token in hub.grants:
            profile = {"name": "Ada Lovelace", "picture": "https://example.org/ada.png", "isPro": False}
            self.send(200, {**profile, **hub.grants[self.token]})
        else:
            self.send(401, {})

    def authorize(self):
        query = self.query
        is_proper = query.get("client_id") == CLIENT_ID and query.get("code_challenge_method") == "S256"
        if not is_proper or set(query.get("scope", "").split()) != {"openid", "profile"}:
            self.send(400, {"error": "invalid_request"})
            return
        code = secrets.token_hex(8)
        self.hub.grants[code] = (query["code_challenge"], dict(self.hub.visitor))
        back = (
            f"{query['redirect_uri']}?{urlencode({'code': code, 'state': query['state']}, quote_via=quote)}"
        )
        page = f'<a href="{html.escape(back)}">Authorize</a>'
        self.send(200, page.encode(), {"Content-Type": "text/html"})


def _blob_id(content):
    return hashlib.sha1(b"blob %d\0" % len(content) + content).hexdigest()
