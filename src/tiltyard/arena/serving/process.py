"""One running model server."""

import hashlib
import json
import os
import shutil
import socket
import subprocess
import sys
import threading
import time
from contextlib import suppress
from pathlib import Path

import httpx

from tiltyard.arena.serving import isolation
from tiltyard.arena.serving.limits import Allotment, Confinement
from tiltyard.arena.serving.log import ServerLog
from tiltyard.arena.serving.settings import ServerSettings, fill
from tiltyard.faults import PlatformFault
from tiltyard.files import cache_dir
from tiltyard.intake.llm.agents import Connection
from tiltyard.intake.llm.model import Model

SERVED_NAME = "model"
_RELAY = Path(__file__).with_name("relay.py")
_STOP_LIMIT_S = 30
_DYING_S = 1
# Starts nothing until it reads a line, by when it is held to its limits.
_GATE = ("/bin/sh", "-c", 'read -r _ && exec "$@"', "sh")
# SIGKILL and SIGTERM, as the relay, bubblewrap and Popen each report them.
_KILLED = {code for number in (9, 15) for code in (256 - number, 128 + number, -number)}
# EX_UNAVAILABLE: the model may be sound, and this server does not take its kind.
_UNSUPPORTED = 69
# vLLM's own default. The rest is for the driver.
_ACCELERATOR_SHARE = 0.9
# They say which accelerator to use and where its libraries are, and hold no secrets.
_INHERITED = ("CUDA_VISIBLE_DEVICES", "CUDA_DEVICE_ORDER", "LD_LIBRARY_PATH")


class ServerFailed(PlatformFault):
    """The model may be to blame, or the machine. It `is_excused` if the cause may be a limit of ours."""

    def __init__(self, message: str, log: ServerLog, is_excused: bool) -> None:
        super().__init__(f"{message} {log.summary()}")
        self.log, self.is_excused = log, is_excused


def connection_to(address: Path) -> Connection:
    return Connection(endpoint="http://localhost/v1", model=SERVED_NAME, socket=str(address))


def model_home(model: Model) -> Path:
    return cache_dir() / "models" / model.digest


class ServerProcess:
    def __init__(
        self, settings: ServerSettings, model: Model, address: Path, slot: int, allotment: Allotment
    ) -> None:
        self.slot = slot
        self._settings, self._model, self._address = settings, model, address
        self._allotment = allotment
        self._was_ready = False
        self._log = ServerLog()
        self._context = settings.context_for(model.facts)
        # What one server prepared or compiled is of no use to another.
        recipe = hashlib.sha256(repr((settings.prepare, settings.command, self._context)).encode())
        work = model_home(model) / f"work-{recipe.hexdigest()[:12]}"
        work.mkdir(parents=True, exist_ok=True)
        with _listen(address) as listener:
            command, environment = self._plan(work, listener.fileno(), allotment.isolated)
            self._process = subprocess.Popen(
                [*_GATE, *command],
                env=environment,
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                stderr=subprocess.STDOUT,
                pass_fds=[listener.fileno()],
                start_new_session=True,
            )
        self._confinement = Confinement(self._process.pid, allotment)
        assert self._process.stdin is not None
        with suppress(OSError):
            os.write(self._process.stdin.fileno(), b"\n")
        self._reader = threading.Thread(
            target=self._log.follow, args=(self._process.stdout,), name="model server log", daemon=True
        )
        self._reader.start()

    @property
    def is_alive(self) -> bool:
        return self._process.poll() is None

    def wait_until_ready(self, *stops: threading.Event) -> None:
        deadline = time.monotonic() + self._settings.ready_s
        with httpx.Client(transport=httpx.HTTPTransport(uds=str(self._address)), timeout=5) as client:
            while self.is_alive and time.monotonic() < deadline:
                if any(stop.is_set() for stop in stops):
                    raise PlatformFault("The model server was stopped while it was loading.")
                with suppress(httpx.HTTPError):
                    if client.get(f"http://localhost{self._settings.ready_path}").status_code == 200:
                        self._was_ready = True
                        return
                time.sleep(0.05)
        if self.is_alive:
            raise self.fail(f"was not ready within {self._settings.ready_s:g} s", is_excused=True)
        raise self.fail("ended as it started")

    def fail(self, cause: str, *, is_excused: bool = False) -> ServerFailed:
        """Stops it. Where the system knows a better cause, that is given instead."""
        with suppress(subprocess.TimeoutExpired):
            self._process.wait(_DYING_S)
        code = self._process.returncode
        if self._confinement.ran_out_of_memory():
            limit = self._allotment.memory_mb
            cause, is_excused = f"ran out of memory. Its limit, memory_mb, is {limit} MB", True
        elif code in _KILLED:
            cause, is_excused = "was killed by something on this machine", True
        elif code == _UNSUPPORTED:
            cause, is_excused = "does not take this kind of model", True
        self.stop()
        if self._log.lacks_accelerator_memory and not (is_excused or self._was_ready):
            cause, is_excused = "found too little memory on the accelerator", True
        return ServerFailed(f"The server for {self._model.name} {cause}.", self._log, is_excused)

    def stop(self) -> None:
        assert self._process.stdin is not None
        with suppress(OSError, ValueError), self._process.stdin as orders:
            orders.write(b"\n")
        try:
            self._process.wait(_STOP_LIMIT_S)
        except subprocess.TimeoutExpired:
            self._process.kill()
            self._process.wait()
        self._confinement.release()
        self._reader.join(1)

    def _plan(self, work: Path, listener: int, isolated: bool) -> tuple[list[str], dict[str, str]]:
        settings = self._settings
        seen_work = isolation.WORK_PATH if isolated else str(work)
        port = _free_port()
        values = {
            "model": isolation.MODEL_PATH if isolated else self._model.folder,
            "work": seen_work,
            "name": SERVED_NAME,
            "port": port,
            "context": self._context,
            "dtype": self._model.facts.options.dtype,
            "share": f"{_ACCELERATOR_SHARE / self._allotment.servers:g}",
            "slot": self.slot,
            "python": sys.executable,
        }
        prepare = _located([fill(word, values) for word in settings.prepare])
        command = _located([fill(word, values) for word in settings.command])
        plan = {"prepare": prepare, "command": command, "port": port, "listener": listener}
        relay = [sys.executable, "-I", str(_RELAY), json.dumps(plan | {"prepared": f"{seen_work}/prepared"})]
        # The site's secrets are in its environment, so a server gets a new one.
        environment = {
            "PATH": os.pathsep.join([str(Path(command[0]).parent), os.environ.get("PATH", os.defpath)]),
            "HOME": seen_work,
            **{name: os.environ[name] for name in _INHERITED if name in os.environ},
            "LANG": "C.UTF-8",
            "HF_HUB_OFFLINE": "1",
            # Servers count the machine's cores, not theirs, and threads that spin then starve each other.
            **dict.fromkeys(("OMP_NUM_THREADS", "LLAMA_ARG_THREADS"), str(len(self._allotment.cores))),
        } | {name: fill(value, values) for name, value in settings.env.items()}
        programs = [Path(words[0]) for words in (prepare, command) if words]
        if isolated:
            libraries = environment.get("LD_LIBRARY_PATH", "")
            relay = [*isolation.isolating_command(settings, self._model, work, programs, libraries), *relay]
        return relay, environment


def _listen(address: Path) -> socket.socket:
    if sys.platform == "win32":
        raise NotImplementedError
    address.unlink(missing_ok=True)
    listener = socket.socket(socket.AF_UNIX)
    listener.bind(str(address))
    listener.listen(128)
    return listener


def _located(command: list[str]) -> list[str]:
    if not command:
        return command
    program = shutil.which(command[0])
    if program is None:
        raise PlatformFault(f"The model server's program, {command[0]}, is not installed or not on PATH.")
    return [str(Path(program).absolute()), *command[1:]]


def _free_port() -> int:
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return int(probe.getsockname()[1])
