"""Hugging Face repo ids, as people type and paste them."""

import re
from dataclasses import dataclass
from typing import Literal
from urllib.parse import unquote

from tiltyard.faults import InputError

Kind = Literal["model", "dataset"]

_TEXT_LIMIT = 1000
# One slash will do, because an address that went through pathlib has lost the other.
_SITE = re.compile(r"(?:https?://?)?(?:www\.)?(?:huggingface\.co|hf\.co)/", re.IGNORECASE)
_SCHEME = re.compile(r"hf:/{0,2}", re.IGNORECASE)
_NAME = re.compile(r"\w(?:[\w.-]{0,94}\w)?", re.ASCII)
_REVISION = re.compile(r"\w[\w./+-]{0,199}", re.ASCII)
_STRAY = re.compile(r"[\s\u200b-\u200f\u202a-\u202e\ufeff\"'`<>“”‘’]")


@dataclass(frozen=True)
class RepoRef:
    id: str
    kind: Kind = "model"
    # None is the main branch.
    revision: str | None = None

    @property
    def owner(self) -> str:
        return self.id.partition("/")[0]


def is_hub_reference(text: str) -> bool:
    return bool(_SCHEME.match(text.strip()) or _SITE.match(text.strip()))


def parse_repo(text: str, kind: Kind = "model", *, endpoint: str | None = None) -> RepoRef:
    """Takes `owner/repo`, with `hf:` before it or `@revision` after, or the address of a page of the repo."""
    tidy = _STRAY.sub("", text[:_TEXT_LIMIT])
    if endpoint and tidy.startswith(f"{endpoint}/"):
        tidy = f"hf.co{tidy.removeprefix(endpoint)}"
    scheme = _SCHEME.match(tidy)
    tidy = tidy[scheme.end() :] if scheme else tidy
    site = _SITE.match(tidy)
    path, _, revision = re.split("[?#]", tidy[site.end() if site else 0 :])[0].partition("@")
    parts = path.strip("/").split("/")
    if len(parts) > 2 and parts[0] in ("models", "datasets", "spaces"):
        _check_kind(parts.pop(0), kind)
    if site and len(parts) > 3 and parts[2] in ("tree", "blob", "resolve", "commit"):
        revision = unquote(parts[3])
    parts = parts[:2] if site else parts
    repo_id = "/".join(parts).removesuffix(".git")
    if "--" in repo_id:
        raise InputError(f'A repo id cannot contain "--", and {repo_id[:100]!r} does. Rename the repo.')
    is_plain = ".." not in repo_id and not _SITE.match(repo_id) and not repo_id.endswith(".git")
    if len(parts) != 2 or not is_plain or not all(map(_NAME.fullmatch, repo_id.split("/"))):
        raise InputError(f"{text.strip()[:100]!r} is not a repo id. Write owner/repo, or paste its address.")
    if revision and (".." in revision or not _REVISION.fullmatch(revision)):
        raise InputError(f"{revision[:100]!r} is not a branch, tag or commit.")
    return RepoRef(repo_id, kind, None if revision in ("", "main") else revision)


def _check_kind(section: str, kind: Kind) -> None:
    if section != f"{kind}s":
        raise InputError(f"That address is of a {section[:-1]}, and a {kind} repo is needed here.")
