"""The files of a submission, known by safe names, before any is copied."""

import bisect
import os
import re
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path, PureWindowsPath
from typing import NamedTuple

from tiltyard.faults import InputError, RefusedError
from tiltyard.files import format_size, printable
from tiltyard.intake.agent_file import FILE_NAME, SIZE_LIMIT, AgentFile, parse_agent_file

DEPTH_LIMIT = 32
_PART_BYTES = 255
_NAME_BYTES = 512
_JUNK = frozenset({
    "__macosx", ".ds_store", "icon\r", "thumbs.db", "desktop.ini", "__pycache__", ".git", ".hg", ".svn",
    ".venv", ".tox", ".idea", ".vscode", ".ipynb_checkpoints", ".mypy_cache", ".pytest_cache",
    ".ruff_cache", ".hypothesis",
})  # fmt: skip
_UNWRITABLE = re.compile(r"[\x00-\x1f\x7f\ud800-\udfff]")


class Member(NamedTuple):
    # As declared. The bytes are counted again when they are copied.
    size: int
    # Raises RefusedError if the file cannot be read.
    chunks: Callable[[], Iterator[bytes]]

    def head(self, size: int) -> bytes:
        content = bytearray()
        for chunk in self.chunks():
            content += chunk
            if len(content) >= size:
                break
        return bytes(content[:size])


@dataclass
class Listing:
    # What to call the submission in messages.
    label: str
    max_files: int
    files: dict[str, Member] = field(default_factory=dict)
    # The folder that was taken off the front of every name, such as "mybot/".
    wrapper: str = ""
    is_zip: bool = False
    # Its agent.toml, or what is wrong with that. A Python agent may have one for a use of its own.
    agent_file: AgentFile | None = None
    agent_file_problem: str = ""
    # The folder, if it is one that its author works in, and so holds more than the agent.
    work_tree: Path | None = None
    # What is wrong with each name that could not be listed there. A folder's ends in a slash.
    obstacles: dict[str, str] = field(default_factory=dict)

    def read_agent_file(self, raw: bytes) -> None:
        """Takes one byte more than the limit."""
        try:
            if len(raw) > SIZE_LIMIT:
                raise InputError(f"{FILE_NAME} is larger than its limit of {format_size(SIZE_LIMIT)}.")
            self.agent_file = parse_agent_file(raw)
        except InputError as error:
            self.agent_file_problem = str(error)

    def leaves_out(self, name: str) -> bool:
        return self.agent_file is not None and self.agent_file.leaves_out(name)

    def may_go(self, name: str) -> bool:
        """Whether git ignores it, and no `include` asks for it."""
        return not (self.agent_file and self.agent_file.include) and bool(self._ignored_part(name))

    def part_of(self, name: str) -> str:
        """What it would be left out with: all that git ignores around it, or else its top folder."""
        return self._ignored_part(name) or "".join(name.partition("/")[:2])

    def remove(self, names: Iterable[str]) -> None:
        for name in names:
            self.files.pop(name, None)
            self.obstacles.pop(name, None)

    def _ignored_part(self, name: str) -> str:
        from tiltyard.intake.git import enclosing

        found = enclosing(self.wrapper + name, self._ignored) or ""
        return found.removeprefix(self.wrapper) if found.startswith(self.wrapper) else ""

    @cached_property
    def _ignored(self) -> frozenset[str]:
        """git is asked only once something is in the way."""
        from tiltyard.intake.git import ignored_in

        return ignored_in(self.work_tree) if self.work_tree else frozenset()

    def cause_of(self, refusal: RefusedError) -> str:
        return str(refusal).removeprefix(str(self.refuse(""))).strip()

    def too_large(self, limit_mb: int) -> RefusedError:
        name, member = max(self.files.items(), key=lambda item: item[1].size)
        return self.refuse(
            f"unpacked, it is larger than the limit of {limit_mb} MB. "
            f"Its largest file is {name} ({format_size(member.size)})."
        )

    def refuse(self, cause: str) -> RefusedError:
        return RefusedError(" ".join(printable(f"{self.label}: {cause}").split()))

    def too_many(self, what: str = "files") -> RefusedError:
        return self.refuse(f"it has more than {self.max_files:,} {what}. Leave some out, or merge them.")

    def add(self, name: str, member: Member) -> None:
        parts = name.split("/")
        if _UNWRITABLE.search(name) or (os.name == "nt" and not all(map(_suits_windows, parts))):
            raise self.refuse(f"the name {name!a:.100} cannot be used for a file. Rename it.")
        if len(name.encode()) > _NAME_BYTES or any(len(part.encode()) > _PART_BYTES for part in parts):
            raise self.refuse(f"the name {name[:60]}... is too long. Shorten it.")
        if len(parts) > DEPTH_LIMIT:
            raise self.refuse(f"{name[:60]}... is more than {DEPTH_LIMIT} folders deep. Move it up.")
        if name in self.files:
            raise self.refuse(f"{name} is in it twice. Make the zip afresh.")
        if len(self.files) >= self.max_files:
            raise self.too_many()
        self.files[name] = member

    def split(self, path: str) -> list[str]:
        """The parts of a path that stays inside. Backslashes separate too, as old Windows tools write."""
        parts = [part for part in re.split(r"[/\\]", path) if part not in ("", ".")]
        if ".." in parts or re.match(r"[/\\]|[A-Za-z]:", path):
            raise self.refuse(f"the path {path[:200]} leaves the folder. Use only paths inside it.")
        return parts

    def read(self, name: str, limit_bytes: int) -> bytes:
        content = self.head(name, limit_bytes + 1)
        if len(content) > limit_bytes:
            raise self.refuse(f"{name} is larger than its limit of {format_size(limit_bytes)}.")
        return content

    def head(self, name: str, size: int) -> bytes:
        return self.files[name].head(size)

    def lacks(self, wanted: Iterable[str]) -> str | None:
        """The first of these that is neither a file nor a folder with files in it."""
        names = sorted(self.files)
        for name in wanted:
            after = bisect.bisect(names, f"{name}/")
            if name not in self.files and not "".join(names[after : after + 1]).startswith(f"{name}/"):
                return name
        return None

    def sole_folder(self) -> str | None:
        tops = {name.partition("/")[:2] for name in self.files}
        folder, slash = tops.pop() if len(tops) == 1 else ("", "")
        return folder if slash else None

    def settle(self) -> None:
        """Steps into any folders that a zip tool wrapped around the files, and obeys the agent.toml there."""
        while self.unwrap():
            pass
        if FILE_NAME in self.files and not (self.agent_file or self.agent_file_problem):
            self.read_agent_file(self.head(FILE_NAME, SIZE_LIMIT + 1))
            self.remove([name for name in (*self.files, *self.obstacles) if self.leaves_out(name)])

    def unwrap(self) -> bool:
        """Steps into the folder that holds everything, if there is one."""
        folder = self.sole_folder()
        if folder is not None:
            self.wrapper += f"{folder}/"
            self.files = {name.partition("/")[2]: member for name, member in self.files.items()}
            self.obstacles = {name.removeprefix(f"{folder}/"): why for name, why in self.obstacles.items()}
        return folder is not None


def is_junk(part: str) -> bool:
    """Whether a file or folder of this name is one that tools leave behind."""
    return part.lower() in _JUNK or part.startswith("._")


def _suits_windows(part: str) -> bool:
    return not (re.search(r'[<>:"|?*]|[. ]$', part) or PureWindowsPath(part).is_reserved())
