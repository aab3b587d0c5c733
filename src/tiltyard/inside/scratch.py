"""Puts scratch space back as it was."""

import os
import stat
from collections.abc import Iterator, Sequence
from pathlib import Path

# The remembered copy is held in memory, which counts against the agent.
LIMIT_BYTES = 64 * 1024 * 1024


class Scratch:
    def __init__(self, roots: Sequence[str]) -> None:
        self._roots = [Path(root) for root in roots]
        self._devices = {root.stat().st_dev for root in self._roots}
        self._saved: dict[Path, tuple[os.stat_result, bytes]] = {}

    def is_too_large(self) -> bool:
        return sum(info.st_size for _, info in self._walk(self._roots)) > LIMIT_BYTES

    def remember(self) -> None:
        for path, info in self._walk(self._roots):
            content = path.read_bytes() if stat.S_ISREG(info.st_mode) else b""
            self._saved[path] = info, os.fsencode(path.readlink()) if path.is_symlink() else content

    def restore(self) -> None:
        for path, info in reversed(list(self._walk(self._roots))):
            saved = self._saved.get(path)
            if saved is None or stat.S_IFMT(saved[0].st_mode) != stat.S_IFMT(info.st_mode):
                path.rmdir() if stat.S_ISDIR(info.st_mode) else path.unlink()
        for path, (info, content) in self._saved.items():
            if stat.S_ISDIR(info.st_mode):
                path.mkdir(exist_ok=True)
            elif stat.S_ISLNK(info.st_mode):
                path.unlink(missing_ok=True)
                path.symlink_to(os.fsdecode(content))
            elif stat.S_ISREG(info.st_mode):
                _restore_file(path, info, content)

    def _walk(self, folders: Sequence[Path]) -> Iterator[tuple[Path, os.stat_result]]:
        """Parents first. An interpreter that is mounted under /tmp is not scratch."""
        for folder in folders:
            if not os.access(folder, os.R_OK | os.W_OK | os.X_OK):
                folder.chmod(0o700)
            for path in folder.iterdir():
                info = path.lstat()
                if info.st_dev in self._devices:
                    yield path, info
                    if stat.S_ISDIR(info.st_mode):
                        yield from self._walk([path])


def _restore_file(path: Path, info: os.stat_result, content: bytes) -> None:
    """In place, so that a file which the agent holds open stays the same file."""
    if path.exists():
        path.chmod(0o600)
    if not path.exists() or path.read_bytes() != content:
        path.write_bytes(content)
    path.chmod(stat.S_IMODE(info.st_mode))
    os.utime(path, ns=(info.st_atime_ns, info.st_mtime_ns))
