"""The Hugging Face Hub: what a repo holds at one commit, and a whole, verified copy of it.

What the repo's owner can fix is a RefusedError. Everything else is a PlatformFault. Messages are our own
words, never the client's, so that neither a token nor a signed address can reach a log or a page.
"""

import contextlib
import hashlib
import io
import logging
import re
import time
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import Any, BinaryIO, Literal, TypeVar

import httpx2
from huggingface_hub import HfApi, errors, get_session, hf_hub_url
from huggingface_hub.utils import build_hf_headers, hf_raise_for_status, parse_ratelimit_headers

from tiltyard.faults import PlatformFault, RefusedError
from tiltyard.files import KB, MB, decode_text, format_size
from tiltyard.intake.champion import OWNERSHIP_FILE
from tiltyard.intake.hub.names import RepoRef
from tiltyard.intake.listing import Listing, Member, is_junk
from tiltyard.intake.unpacking import make_folders

Result = TypeVar("Result")
# Called with the repo's id, the bytes so far, and the bytes expected.
OnProgress = Callable[[str, int, int], None]

BACK_OFF_S = (1.0, 3.0, 9.0)
_LONGEST_WAIT_S = 60
_TIMEOUT_S = 30
_OWNERSHIP_LIMIT = 16 * KB
_MOST_AT_THE_TOP = 100_000

logging.getLogger("httpx2").setLevel(logging.WARNING)


class RepoMissing(RefusedError):
    """Missing or private: to a stranger they look alike."""


class NotApproved(RefusedError):
    """Gated, and not open to the account that asked."""


class HubUnavailable(PlatformFault):
    def __init__(self, message: str, retry_after_s: float = 0) -> None:
        super().__init__(message)
        self.retry_after_s = retry_after_s


@dataclass(frozen=True)
class Commit:
    """A repo, by the id that the Hub itself spells, at one SHA."""

    repo: RepoRef
    sha: str
    private: bool = False
    gated: Literal["auto", "manual", False] = False


@dataclass(frozen=True)
class HubFile:
    name: str
    # None if the Hub did not say.
    size: int | None = None
    # A Git blob's SHA-1, or a large file's SHA-256.
    checksum: str = ""


class Hub:
    def __init__(
        self,
        token: str | Literal[False] | None,
        *,
        endpoint: str | None = None,
        back_off_s: Sequence[float] = BACK_OFF_S,
    ) -> None:
        """A token of False is anonymous. None is whichever token this computer's user has saved."""
        self._token: str | Literal[False] | None = False if token == "" else token
        self._api = HfApi(endpoint=endpoint, token=self._token)
        self._back_off_s = back_off_s

    def commit(self, repo: RepoRef) -> Commit:
        """Resolves the revision. Everything after this is asked at the SHA, so a push cannot mix files."""

        def ask() -> Commit:
            info = self._api.repo_info(repo.id, repo_type=repo.kind, revision=repo.revision)
            if not info.sha:
                raise RefusedError(f"{repo.id} is empty. Upload your files to it.")
            if not re.fullmatch(r"[0-9a-f]{40}", info.sha):
                raise HubUnavailable("Hugging Face gave an answer that we cannot read.")
            return Commit(replace(repo, id=info.id), info.sha, bool(info.private), info.gated or False)

        return self._retry(repo, ask)

    def check_access(self, commit: Commit) -> None:
        """A gated repo's info and file list are public, so only this shows that we were approved."""
        if commit.gated:
            repo = commit.repo
            self._retry(repo, lambda: self._api.auth_check(repo.id, repo_type=repo.kind))

    def files(self, commit: Commit, max_files: int, *, recursive: bool = True) -> list[HubFile]:
        """Pages through the list itself: the client's own call sleeps out rate limits, whoever is waiting."""
        repo, found, seen = commit.repo, [], 0
        tree = f"{self._api.endpoint}/api/{repo.kind}s/{repo.id}/tree/{commit.sha}"
        url: str | None = f"{tree}?recursive={str(recursive).lower()}"
        while url:
            files, count, url = self._retry(repo, partial(self._page, url))
            found += [file for file in files if not any(map(is_junk, file.name.split("/")))]
            seen += count
            if len(found) > max_files or seen > 4 * max_files:
                raise Listing(repo.id, max_files).too_many()
        return found

    def download(
        self,
        commit: Commit,
        files: Sequence[HubFile],
        folder: Path,
        *,
        max_bytes: int,
        on_progress: OnProgress | None = None,
        resume: bool = False,
    ) -> None:
        """If this raises, the folder holds a part of the files. With `resume`, that part is kept."""
        expected = check_size(commit, files, max_bytes)
        listing = Listing(commit.repo.id, max(len(files), 1000))
        for file in files:
            listing.add("/".join(listing.split(file.name)), Member(file.size or 0, lambda: iter(())))
        make_folders(listing, folder)
        done = 0

        def count(received: int) -> None:
            if done + received > max_bytes:
                raise _too_large(commit, max_bytes)
            if on_progress:
                on_progress(commit.repo.id, done + received, max(expected, done + received))

        for name, file in zip(listing.files, files, strict=True):
            if (folder / name).exists() and not resume:
                raise listing.refuse(f"{name} clashes with another file or folder. Rename one of them.")
            with (folder / name).open("a+b") as target:
                done += self._fetch(commit, file, target, count)

    def read(self, commit: Commit, file: HubFile, limit_bytes: int) -> bytes:
        """One small file of the list."""

        def count(received: int) -> None:
            if received > limit_bytes:
                raise RefusedError(f"{file.name} in {commit.repo.id} is over {format_size(limit_bytes)}.")

        content = io.BytesIO()
        self._fetch(commit, file, content, count)
        return content.getvalue()

    def check_ownership(self, commit: Commit, code: str) -> None:
        """Only the list shows that the file is missing: a download that fails may be the Hub's fault."""
        repo_id = commit.repo.id
        top = {file.name: file for file in self.files(commit, _MOST_AT_THE_TOP, recursive=False)}
        if OWNERSHIP_FILE not in top:
            raise RefusedError(f"{repo_id} has no {OWNERSHIP_FILE}. Add it at the top, holding your code.")
        raw = self.read(commit, top[OWNERSHIP_FILE], _OWNERSHIP_LIMIT)
        if re.sub(r"[\s\u200b\ufeff]", "", decode_text(raw)).lower() != code.lower():
            raise RefusedError(f"{OWNERSHIP_FILE} in {repo_id} does not hold your code. Put only that in it.")

    def _page(self, url: str) -> tuple[list[HubFile], int, str | None]:
        """Its files, its length with the folders, and the next page's address."""
        response = get_session().get(url, headers=build_hf_headers(token=self._token))
        hf_raise_for_status(response)
        items, following = response.json(), response.links.get("next", {}).get("url")
        if following and not items:
            raise HubUnavailable("Hugging Face gave an answer that we cannot read.")
        files = [
            HubFile(item["path"], item["size"], (item.get("lfs") or item)["oid"])
            for item in items
            if item["type"] == "file"
        ]
        return files, len(items), following

    def _fetch(self, commit: Commit, file: HubFile, target: BinaryIO, count: Callable[[int], None]) -> int:
        """Adds to what the target holds. Unlike the client's cache, it counts bytes as they come."""
        repo = commit.repo

        def receive(have: int) -> None:
            url = hf_hub_url(
                repo.id, file.name, repo_type=repo.kind, revision=commit.sha, endpoint=self._api.endpoint
            )
            # A range of a compressed answer would be of no use.
            rest = {"Range": f"bytes={have}-", "Accept-Encoding": "identity"} if have else {}
            headers = build_hf_headers(token=self._token) | rest
            with get_session().stream("GET", url, headers=headers) as response:
                if response.status_code in (200, 416):
                    target.truncate(target.seek(0))
                hf_raise_for_status(response)
                for chunk in response.iter_bytes():
                    count(target.tell() + len(chunk))
                    target.write(chunk)

        def held() -> int:
            return target.seek(0, io.SEEK_END)

        def ask() -> int:
            if held() != file.size:
                receive(held())
            size = held()
            if file.size not in (None, size) or not _matches(target, size, file.checksum):
                if size >= (file.size or 0):
                    target.truncate(0)
                raise HubUnavailable(f"A file of {repo.id} arrived from Hugging Face cut off or changed.")
            count(size)
            return size

        return self._retry(repo, ask, held)

    def _retry(self, repo: RepoRef, ask: Callable[[], Result], progress: Callable[[], int] = int) -> Result:
        """A try that gets further than any before it starts the count of tries again."""
        pauses, furthest = iter(self._back_off_s), progress()
        while True:
            # Each time, because the library replaces its shared client when it sees fit.
            hooks = get_session().event_hooks["request"]
            if _bound_waiting not in hooks:
                hooks.append(_bound_waiting)
            try:
                with _blame(repo, has_token=bool(self._token)):
                    return ask()
            except HubUnavailable as fault:
                if progress() > furthest:
                    pauses, furthest = iter(self._back_off_s), progress()
                if (pause_s := next(pauses, None)) is None or fault.retry_after_s > _LONGEST_WAIT_S:
                    raise
                time.sleep(max(pause_s, fault.retry_after_s))


def check_size(commit: Commit, files: Sequence[HubFile], max_bytes: int) -> int:
    """The size that the Hub declares, if it is within the limit."""
    expected = sum(file.size or 0 for file in files)
    if expected > max_bytes:
        raise _too_large(commit, max_bytes)
    return expected


def check_not_empty(commit: Commit, files: Sequence[HubFile]) -> None:
    if all(file.name.startswith(".") or file.name in ("README.md", OWNERSHIP_FILE) for file in files):
        wanted = "code and config_model.json" if commit.repo.kind == "model" else "data"
        raise RefusedError(f"{commit.repo.id} is empty. Upload your {wanted} to it.")


def _too_large(commit: Commit, max_bytes: int) -> RefusedError:
    return RefusedError(
        f"{commit.repo.id} is larger than the limit of {format_size(max_bytes)}. Remove some files."
    )


def _matches(file: BinaryIO, size: int, checksum: str) -> bool:
    if not re.fullmatch(r"[0-9a-f]{40}|[0-9a-f]{64}", checksum):
        return True
    digest = hashlib.sha1(b"blob %d\0" % size) if len(checksum) == 40 else hashlib.sha256()
    file.seek(0)
    while chunk := file.read(MB):
        digest.update(chunk)
    return digest.hexdigest() == checksum


def _bound_waiting(request: Any) -> None:
    """The client waits for ever by default, and some of its calls take no time limit."""
    request.extensions["timeout"] = httpx2.Timeout(_TIMEOUT_S).as_dict()


@contextlib.contextmanager
def _blame(repo: RepoRef, *, has_token: bool) -> Iterator[None]:
    try:
        yield
    except errors.RepositoryNotFoundError as error:
        # The client takes nearly any 401 for a missing repo. With a token, it means that the token is bad.
        if has_token and error.response.status_code == 401:
            raise _unavailable(error.response) from None
        if isinstance(error, errors.GatedRepoError):
            raise NotApproved(f"{repo.id} is gated, and this account has not been approved for it.") from None
        raise RepoMissing(
            f"There is no {repo.kind} repo {repo.id}, or it is private. Check the id."
        ) from None
    except errors.RevisionNotFoundError:
        revision = repo.revision or "that was asked for"
        raise RefusedError(f"{repo.id} has no branch, tag or commit {revision}.") from None
    except errors.EntryNotFoundError:
        raise HubUnavailable(f"Hugging Face lists a file of {repo.id} that it does not serve.") from None
    except errors.DisabledRepoError:
        raise RefusedError(f"Hugging Face has disabled {repo.id}. Ask its support why.") from None
    except errors.HFValidationError:
        raise RefusedError(f"{repo.id} is not a repo id that Hugging Face accepts.") from None
    except errors.HfHubHTTPError as error:
        raise _unavailable(error.response) from None
    except errors.OfflineModeIsEnabled:
        raise PlatformFault("Hugging Face cannot be reached while HF_HUB_OFFLINE is set.") from None
    except httpx2.HTTPError:
        raise HubUnavailable("Hugging Face could not be reached, or the connection broke.") from None
    except (ValueError, KeyError, TypeError):
        raise HubUnavailable("Hugging Face gave an answer that we cannot read.") from None


def _unavailable(response: httpx2.Response) -> PlatformFault:
    status = response.status_code
    if status == 429:
        limit = parse_ratelimit_headers(response.headers)
        return HubUnavailable(
            "Hugging Face is limiting our requests.", limit.reset_in_seconds if limit else 0
        )
    if status in (401, 403):
        return PlatformFault(f"Hugging Face refused the request ({status}). The token in use may be wrong.")
    return HubUnavailable(f"Hugging Face answered with error {status}.")
