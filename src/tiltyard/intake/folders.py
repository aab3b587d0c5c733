"""Lists a folder. A link that stays inside it counts as a copy of its target."""

import functools
import os
import stat
from collections.abc import Collection, Iterator
from pathlib import Path

from tiltyard.files import MB
from tiltyard.intake.agent_file import FILE_NAME, SIZE_LIMIT
from tiltyard.intake.listing import DEPTH_LIMIT, Listing, Member, is_junk


def list_folder(
    folder: Path, listing: Listing, exclude: Collection[Path] = (), obeys_agent_file: bool = True
) -> None:
    root = folder.resolve()
    excluded = {path.resolve() for path in exclude}
    pending: list[tuple[str, tuple[Path, ...]]] = [("", (root,))]
    folders = 0
    try:
        # Read first, so that what it leaves out is never walked, and can never be refused.
        if obeys_agent_file and (root / FILE_NAME).is_file():
            with _follow(root / FILE_NAME, FILE_NAME, root, listing).open("rb") as file:
                listing.read_agent_file(file.read(SIZE_LIMIT + 1))
        while pending:
            prefix, ancestors = pending.pop()
            for path in ancestors[-1].iterdir():
                if is_junk(path.name) or path in excluded:
                    continue
                name = prefix + path.name
                if listing.leaves_out(f"{name}/" if path.is_dir() and not path.is_symlink() else name):
                    continue
                target = _follow(path, name, root, listing)
                status = target.stat()
                if stat.S_ISREG(status.st_mode):
                    member = Member(status.st_size, functools.partial(_chunks, target, name, listing))
                    listing.add("/".join(listing.split(name)), member)
                elif not stat.S_ISDIR(status.st_mode):
                    raise listing.refuse(f"{name} is a pipe, socket or device. Remove it.")
                elif target in ancestors:
                    raise listing.refuse(f"the link {name} goes round in a circle. Remove it.")
                elif len(ancestors) >= DEPTH_LIMIT:
                    raise listing.refuse(
                        f"{name[:60]}... is more than {DEPTH_LIMIT} folders deep. Move it up."
                    )
                elif not (target / "pyvenv.cfg").exists():
                    pending.append((f"{name}/", (*ancestors, target)))
                    if (folders := folders + 1) > listing.max_files:
                        raise listing.too_many("folders")
    except OSError as error:
        raise listing.refuse(f"{error.filename} cannot be read ({error.strerror}).") from None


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
            while chunk := file.read(MB):
                yield chunk
    except OSError as error:
        raise listing.refuse(f"{name} cannot be read ({error.strerror}).") from None
