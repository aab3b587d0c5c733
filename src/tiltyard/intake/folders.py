"""Lists a folder. A link that stays inside it counts as a copy of its target."""

import functools
import os
import stat
from collections import Counter
from collections.abc import Collection, Iterator
from pathlib import Path

from tiltyard.faults import RefusedError
from tiltyard.files import KB, MB
from tiltyard.intake.agent_file import FILE_NAME, SIZE_LIMIT
from tiltyard.intake.listing import DEPTH_LIMIT, Listing, Member, is_junk

# With `include`, folders that hold nothing of the agent's are searched too.
_FOLDERS_SEARCHED = 200_000

# A folder's name with its slash, and the real folders that lead to it.
_Pending = tuple[str, tuple[Path, ...]]


def list_folder(
    folder: Path, listing: Listing, exclude: Collection[Path] = (), obeys_agent_file: bool = True
) -> None:
    root = folder.resolve()
    # Read first, so that what it leaves out is never walked, and can never be refused.
    if obeys_agent_file and (root / FILE_NAME).is_file():
        chunks = _chunks(_follow(root / FILE_NAME, FILE_NAME, root, listing), FILE_NAME, listing)
        listing.read_agent_file(Member(0, lambda: chunks).head(SIZE_LIMIT + 1))
    _Walk(root, listing, {path.resolve() for path in exclude}).run()


class _Walk:
    """In a working folder it notes each obstacle and goes on. Elsewhere the first one is raised."""

    def __init__(self, root: Path, listing: Listing, excluded: set[Path]) -> None:
        self._root, self._listing, self._excluded = root, listing, excluded
        self._pending: list[_Pending] = [("", (root,))]
        self._folders: list[str] = []
        self._is_selective = listing.agent_file is not None and listing.agent_file.include is not None
        self._crowded: tuple[str, ...] = ()

    def run(self) -> None:
        while self._pending:
            prefix, ancestors = self._pending.pop()
            try:
                paths = sorted(ancestors[-1].iterdir())
            except OSError as error:
                if not (prefix and self._listing.leaves_out(prefix[:-1])):
                    self._note(prefix, self._unreadable(prefix or ".", error))
                continue
            for path in paths:
                if prefix.startswith(self._crowded):
                    break
                if not (is_junk(path.name) or path in self._excluded):
                    self._visit(path, prefix + path.name, ancestors)

    def _visit(self, path: Path, name: str, ancestors: tuple[Path, ...]) -> None:
        try:
            if not self._listing.leaves_out(f"{name}/" if path.is_dir() and not path.is_symlink() else name):
                self._take(_follow(path, name, self._root, self._listing), name, ancestors)
        except OSError as error:
            self._note(name, self._unreadable(name, error))
        except _Overflow as overflow:
            raise overflow.refusal from None
        except RefusedError as refusal:
            self._note(name, refusal)

    def _take(self, target: Path, name: str, ancestors: tuple[Path, ...]) -> None:
        listing, status = self._listing, target.stat()
        if stat.S_ISREG(status.st_mode):
            if len(listing.files) >= listing.max_files:
                self._make_room([*listing.files, name], "files")
            if not name.startswith(self._crowded):
                member = Member(status.st_size, functools.partial(_chunks, target, name, listing))
                listing.add("/".join(listing.split(name)), member)
        elif not stat.S_ISDIR(status.st_mode):
            raise listing.refuse(f"{name} is a pipe, socket or device. Remove it.")
        elif target in ancestors:
            raise listing.refuse(f"the link {name} goes round in a circle. Remove it.")
        elif len(ancestors) >= DEPTH_LIMIT:
            raise listing.refuse(f"{name[:60]}... is more than {DEPTH_LIMIT} folders deep. Move it up.")
        elif not (target / "pyvenv.cfg").exists():
            self._pending.append((f"{name}/", (*ancestors, target)))
            self._folders.append(f"{name}/")
            if len(self._folders) > max(listing.max_files, _FOLDERS_SEARCHED * self._is_selective):
                self._make_room(self._folders, "folders")

    def _make_room(self, names: list[str], what: str) -> None:
        """Gives up on the folder that holds most of them, so that a million logs are never walked."""
        listing = self._listing
        folders = Counter(part for name in names if (part := listing.part_of(name)).endswith("/"))
        if listing.work_tree is None or not folders:
            raise _Overflow(listing.too_many(what))
        crowded = max(folders, key=lambda part: (listing.may_go(part), folders[part]))
        self._crowded += (crowded,)
        self._folders = [name for name in self._folders if not name.startswith(crowded)]
        listing.remove([name for name in (*listing.files, *listing.obstacles) if name.startswith(crowded)])
        listing.obstacles[crowded] = f"with {crowded} it has more than {listing.max_files:,} {what}."

    def _note(self, name: str, refusal: RefusedError) -> None:
        if self._listing.work_tree is None or not name:
            raise refusal from None
        self._listing.obstacles[name] = self._listing.cause_of(refusal)

    def _unreadable(self, name: str, error: OSError) -> RefusedError:
        return self._listing.refuse(f"{name} cannot be read ({error.strerror}).")


class _Overflow(Exception):
    """No one folder is to blame, so the walk ends."""

    def __init__(self, refusal: RefusedError) -> None:
        self.refusal = refusal


def _follow(path: Path, name: str, root: Path, listing: Listing) -> Path:
    # Unlike is_symlink, this sees Windows junctions too.
    target = Path(os.path.realpath(path))
    if not target.is_relative_to(root):
        raise listing.refuse(f"the link {name} leaves the folder. Put a copy of its target in its place.")
    if not target.exists():
        raise listing.refuse(f"the link {name} leads nowhere. Remove it.")
    return target


def _chunks(path: Path, name: str, listing: Listing) -> Iterator[bytes]:
    try:
        with path.open("rb") as file:
            # Often only the start is wanted.
            size = 4 * KB
            while chunk := file.read(size):
                yield chunk
                size = MB
    except OSError as error:
        raise listing.refuse(f"{name} cannot be read ({error.strerror}).") from None
