"""Builds a program once, in a sandbox of its own, and keeps what that made beside its bundle.

No sandbox has a writable mount. The build works on a copy in scratch space, and sends it out as a tar.
"""

import hashlib
import platform
import re
import selectors
import shlex
import shutil
import tarfile
import tempfile
import time
from collections.abc import Callable
from contextlib import AbstractContextManager, suppress
from functools import cache
from pathlib import Path, PurePosixPath
from typing import IO

from tiltyard.arena.launcher import Launcher
from tiltyard.arena.leases import Lease
from tiltyard.faults import PlatformFault, RefusedError
from tiltyard.files import KB, MB, format_size, printable
from tiltyard.intake.agent import Bundle
from tiltyard.intake.store import builds_of
from tiltyard.players.base import Seat
from tiltyard.players.launch import Launch, Source
from tiltyard.players.process import BOOT_LIMIT_S
from tiltyard.referee.game import Stopped
from tiltyard.sandbox.base import Sandbox
from tiltyard.sandbox.runtimes import layers
from tiltyard.sandbox.spec import Limits, Program, Runtime, describe_exit

MEMORY_MB, SCRATCH_MB, PROCESSES = 2048, 1024, 256
LOG_BYTES = MB
# Beyond the size of the source.
PRODUCT_MB = 256
PRODUCT_FILES = 20_000
_SOURCE = "/source"
_POLL_S = 0.05
# The empty line shows that the sandbox began. Whatever fails before it is our fault.
_SCRIPT = """
set -e
exec 3>&1 1>&2
mkdir "$TMPDIR/build" && cp -R {source}/. "$TMPDIR/build" && cd "$TMPDIR/build" && chmod -R u+rwx .
echo >&3
sh -ec {build} 3>&- </dev/null
tar -c {excludes} -f - . >&3
"""
_HINTS = {
    r"resolve host|[Nn]etwork is unreachable|--offline|GOPROXY=off|Name or service|name resolution|ENOTFOUND"
    r"|EAI_AGAIN|Connection refused": "A build has no network. Put what it needs among the source.",
    r"No such file or directory|: not found": (
        "A build sees only its source and the toolchain. Add what it needs, and mind the letter case."
    ),
}


class BuildError(RefusedError):
    def __init__(self, cause: str, fix: str, log: str) -> None:
        super().__init__(f"{cause} {fix}\n\n{log}".strip())
        self.cause, self.fix, self.log = cause, fix, log

    def __reduce__(self) -> tuple[type["BuildError"], tuple[str, str, str]]:
        return BuildError, (self.cause, self.fix, self.log)


def built_folder(
    seat: Seat,
    launch: Launch,
    launcher: Launcher,
    lease: Callable[[int], AbstractContextManager[Lease]],
    should_stop: Callable[[], bool],
) -> Path:
    """Raises BuildError for what is the entrant's, and PlatformFault for the rest."""
    source, bundle = launch.source, seat.agent.code
    assert source is not None and bundle is not None
    runtime = launcher.runtime_for_build(launch)
    identity = repr((launcher.backend.name, runtime.name, runtime.toolchain, source.build, source.toolchain))
    folder = builds_of(bundle) / hashlib.sha256(f"{identity} {_processor()}".encode()).hexdigest()[:16]

    def build(target: Path) -> None:
        launcher.on_notice(f"Building {seat.agent.name} with {runtime.name}.")
        program = _program(runtime, source, bundle, launcher.backend.isolated)
        with tempfile.TemporaryFile(dir=target.parent) as packed:
            with lease(program.limits.memory_mb) as held:
                sandbox = launcher.backend.start(program, held.cores)
                try:
                    most_bytes = (PRODUCT_MB + _size_mb(bundle)) * MB
                    _Build(sandbox, seat, program.limits, most_bytes, packed).watch(should_stop)
                finally:
                    sandbox.destroy()
            _unpack(packed, target, PRODUCT_FILES + seat.rules.bundle_files)

    return layers.ensure(folder, build)


def _program(runtime: Runtime, source: Source, bundle: Bundle, isolated: bool) -> Program:
    script = _SCRIPT.format(
        source=shlex.quote(_SOURCE if isolated else bundle.path.as_posix()),
        build=shlex.quote(source.build),
        excludes=shlex.join(f"--exclude={pattern}" for pattern in source.toolchain.discard),
    )
    scratch_mb = SCRATCH_MB + _size_mb(bundle)
    limits = Limits(MEMORY_MB + scratch_mb, scratch_mb, PROCESSES)
    return Program(runtime, limits, {_SOURCE: bundle.path}, None, source.toolchain.build_env, script)


class _Build:
    def __init__(
        self, sandbox: Sandbox, seat: Seat, limits: Limits, most_bytes: int, packed: IO[bytes]
    ) -> None:
        self._sandbox, self._seat, self._limits = sandbox, seat, limits
        self._most_bytes, self._packed = most_bytes, packed
        self._log = b""
        self._began_at: float | None = None

    def watch(self, should_stop: Callable[[], bool]) -> None:
        sandbox, started = self._sandbox, time.monotonic()
        with selectors.DefaultSelector() as selector:
            for stream in (sandbox.wire, sandbox.output):
                selector.register(stream, selectors.EVENT_READ)
            while selector.get_map():
                for key, _ in selector.select(_POLL_S):
                    if not (self._read_product() if key.fileobj is sandbox.wire else self._read_log()):
                        selector.unregister(key.fileobj)
                if should_stop():
                    raise Stopped
                if self._began_at is not None:
                    self._hold_to_limits(time.monotonic() - self._began_at)
                elif time.monotonic() > started + BOOT_LIMIT_S:
                    break
        self._judge()

    def _read_product(self) -> bool:
        chunk = b""
        with suppress(ConnectionError):
            chunk = self._sandbox.wire.recv(MB)
        if chunk and self._began_at is None:
            self._began_at = time.monotonic()
            self._packed.write(chunk[1:])
        else:
            self._packed.write(chunk)
        return bool(chunk)

    def _read_log(self) -> bool:
        chunk = self._sandbox.output.read(64 * KB)
        self._log += chunk or b""
        return chunk != b""

    def _hold_to_limits(self, elapsed_s: float) -> None:
        limit_s = self._seat.rules.build_limit_s
        if elapsed_s > limit_s:
            raise self._refusal(f"did not end within {limit_s:g} s", "Build less, or optimise less.")
        if len(self._log) > LOG_BYTES:
            raise self._refusal(f"printed more than {format_size(LOG_BYTES)}", "Make it quieter.")
        if self._packed.tell() > self._most_bytes:
            raise self._refusal(f"made more than {PRODUCT_MB} MB", "Remove what the program does not need.")
        if self._sandbox.met_process_limit() or re.search(
            rb"(?:Cannot|can't|retry:? ) ?fork|fork: ", self._log[-KB:]
        ):
            raise self._refusal(f"started more than {PROCESSES} processes", "Run one job at a time.")

    def _judge(self) -> None:
        if self._began_at is None:
            raise PlatformFault(f"The sandbox did not start. {self._text()[-500:]} Run `tiltyard doctor`.")
        autopsy = self._sandbox.autopsy(10)
        if autopsy.exit_code == 0:
            return
        if b"No space left on device" in self._log:
            raise self._refusal(f"wrote more than {SCRATCH_MB} MB", "Write less.")
        if autopsy.out_of_memory:
            raise self._refusal(
                f"used more than {self._limits.memory_mb} MB of memory and files", "Use less."
            )
        hints = (hint for pattern, hint in _HINTS.items() if re.search(pattern, self._text()))
        fix = next(hints, "Correct the first error in its log.")
        raise self._refusal(f"failed: it {describe_exit(autopsy.exit_code)}", fix)

    def _refusal(self, cause: str, fix: str) -> BuildError:
        return BuildError(f"The build of {self._seat.agent.name} {cause}.", fix, self._text())

    def _text(self) -> str:
        return printable(self._log[:LOG_BYTES].decode(errors="replace")).strip()


def _unpack(packed: IO[bytes], target: Path, most_files: int) -> None:
    """The tar is the entrant's, so only files are taken, by names that stay inside. A link is a copy."""
    size, budget = packed.tell(), packed.tell() + PRODUCT_MB * MB
    packed.seek(0)
    try:
        with tarfile.open(fileobj=packed, mode="r:") as archive:
            for count, member in enumerate(archive):
                name = PurePosixPath(member.name)
                if count > most_files or name.is_absolute() or ".." in name.parts or len(name.parts) > 64:
                    raise ValueError(f"more than {most_files:,} files, or one outside its folder")
                if member.isdir() or member.issparse() or member.size > size:
                    continue
                content = None
                with suppress(KeyError, RecursionError):
                    content = archive.extractfile(member)
                if content is not None:
                    (target / name).parent.mkdir(parents=True, exist_ok=True)
                    with (target / name).open("wb") as file:
                        shutil.copyfileobj(content, file)
                        if (budget := budget - file.tell()) < 0:
                            raise ValueError(f"links to more than {PRODUCT_MB} MB")
                    (target / name).chmod(0o755)
    except (tarfile.TarError, ValueError, FileExistsError, NotADirectoryError, IsADirectoryError) as error:
        cause = f"The build left files that cannot be kept ({printable(str(error))[:200]})."
        raise BuildError(cause, "Leave only the program and what it reads.", "") from None


def _size_mb(bundle: Bundle) -> int:
    return sum(path.stat().st_size for path in bundle.path.rglob("*")) // MB + 1


@cache
def _processor() -> str:
    """A build may use every instruction that this one has."""
    with suppress(OSError):
        return str(re.findall(r"^(?:flags|Features).*", Path("/proc/cpuinfo").read_text(), re.MULTILINE)[:1])
    return platform.machine() + platform.processor()
