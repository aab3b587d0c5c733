"""Copies a submission's files into a store's scratch folder, within the limits."""

import contextlib
import errno
from collections.abc import Collection, Iterator
from pathlib import Path, PurePosixPath

from tiltyard.faults import InputError
from tiltyard.files import KB, MB
from tiltyard.intake.agent import Problem
from tiltyard.intake.binaries import why_not_source
from tiltyard.intake.folders import list_folder
from tiltyard.intake.listing import Listing

_LFS_POINTER = b"version https://git-lfs.github.com/spec/"


@contextlib.contextmanager
def open_listing(
    path: Path,
    max_files: int,
    *,
    label: str | None = None,
    exclude: Collection[Path] = (),
    is_data: bool = False,
    at_home: bool = False,
) -> Iterator[Listing]:
    """`at_home`, a folder's obstacles are only noted, for `clear_obstacles`."""
    listing = Listing(label or str(path), max_files)
    try:
        is_folder, is_file = path.is_dir(), path.is_file()
    except OSError as error:
        raise InputError(f"{listing.label[:200]}: cannot be read ({error.strerror}).") from None
    if is_folder:
        listing.work_tree = path if at_home else None
        list_folder(path, listing, exclude, obeys_agent_file=not is_data)
        yield listing
    elif is_file:
        listing.is_zip = True
        from tiltyard.intake.zips import list_zip

        with list_zip(path, listing):
            yield listing
    else:
        raise InputError(f"{listing.label[:200]}: there is no such folder or zip. Check the path.")


def unpack(listing: Listing, folder: Path, limit_mb: int, *, admitted: bool = False) -> list[Problem]:
    """Files that were `admitted` once are not inspected again, since we may refuse more by now."""
    if sum(member.size for member in listing.files.values()) > limit_mb * MB:
        raise listing.too_large(limit_mb)
    make_folders(listing, folder)
    written = 0
    warnings = []
    for name, member in sorted(listing.files.items()):
        if name.endswith(".pyc") and name.removesuffix("c") in listing.files:
            continue
        try:
            with (folder / name).open("xb") as file:
                for chunk in member.chunks():
                    written += len(chunk)
                    if written > limit_mb * MB:
                        raise listing.too_large(limit_mb)
                    file.write(chunk)
        except OSError as error:
            if error.errno not in (errno.EEXIST, errno.EISDIR):
                raise
            raise listing.refuse(f"{name} clashes with another file or folder. Rename one of them.") from None
        warnings += [] if admitted else _inspect(folder / name, name, listing)
    return warnings[:10]


def make_folders(listing: Listing, folder: Path) -> None:
    folders: set[PurePosixPath] = set()
    for name in listing.files:
        folders.update(PurePosixPath(name).parents[:-1])
        if len(folders) > listing.max_files:
            raise listing.too_many("folders")
    for path in sorted(folders):
        (folder / path).mkdir(exist_ok=True)


def _inspect(path: Path, name: str, listing: Listing) -> list[Problem]:
    with path.open("rb") as file:
        start = file.read(KB)
        if cause := why_not_source(name, start, file):
            raise listing.refuse(cause)
    if start.startswith(_LFS_POINTER):
        return [Problem(text=f"{name} is a Git LFS pointer, not the file itself.", fix="Run `git lfs pull`.")]
    return []
