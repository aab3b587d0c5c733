"""Runs an entrant's commands on a real Windows Python under Wine, and checks that no process is left.

    .venv/bin/python scripts/test_windows.py [FOLDER]

It needs wine, micromamba and binutils-mingw-w64-x86-64.
FOLDER keeps the Python and Wine's files for the next run.
"""

import os
import shutil
import subprocess
import sys
import tempfile
import time
import zipfile
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

import psutil
from uv import find_uv_bin

from tiltyard.records import jsonl

ROOT = Path(__file__).parents[1]
# From 3.12, Python makes calls that Wine 8 lacks.
RELEASE = "3.11"
LIMIT_S = 300
QUICK = ("--tc", "10+0.1", "--set", "ply_cap=20")
# Its child starts a sleeper and exits, so that the sleeper is nobody's descendant.
ORPHANING = """
import subprocess, sys, time
import chess

sleeper = "import time; time.sleep(900) # orphan"
child = f"import subprocess, sys; subprocess.Popen([sys.executable, '-c', {sleeper!r}])"
subprocess.run([sys.executable, "-c", child])

def get_move(fen, time_left_ms):
    time.sleep(PAUSE)
    return next(iter(chess.Board(fen).legal_moves)).uci()
"""


class Windows:
    def __init__(self, folder: Path) -> None:
        self.home, self.python = folder / "the entrant's földer", folder / "python"
        self.environment = os.environ | {"WINEPREFIX": str(folder / "wine"), "WINEDEBUG": "-all"}
        self.environment["UV_PYTHON_DOWNLOADS"] = "never"
        for name in ("TILTYARD_CACHE", "TILTYARD_LEASE_DIR", "PYENV_ROOT", "PYTHONPATH", "VIRTUAL_ENV"):
            self.environment.pop(name, None)
        shutil.rmtree(self.home, ignore_errors=True)
        self.home.mkdir(parents=True)

    def install(self) -> None:
        if not (self.python / "python.exe").exists():
            create = ["micromamba", "create", "-y", "-q", "--platform", "win-64", "-c", "conda-forge"]
            subprocess.run([*create, "-p", self.python, f"python={RELEASE}"], check=True)
            # Windows would take this folder of micromamba's for Lib.
            shutil.rmtree(self.python / "lib", ignore_errors=True)
        target = ["--python-platform", "windows", "--python-version", RELEASE, "--link-mode", "copy"]
        target += ["--target", str(self.python / "Lib/site-packages"), "--reinstall-package", "tiltyard"]
        wanted = ["-c", str(ROOT / "constraints.txt"), str(ROOT)]
        subprocess.run([find_uv_bin(), "pip", "install", "-q", *target, *wanted], check=True)
        self._supply_random_bytes()
        subprocess.run(["wine", "winecfg", "-v", "win10"], env=self.environment, check=True)

    def _supply_random_bytes(self) -> None:
        """Rust's programs, such as uv, ask for a library that Wine 8 lacks. An older call does its job."""
        exports = self.python / "bcryptprimitives.def"
        exports.write_text("EXPORTS\nProcessPrng = advapi32.SystemFunction036\n")
        link = [
            "x86_64-w64-mingw32-ld",
            "--shared",
            "--entry",
            "0",
            exports,
            "-o",
            exports.with_suffix(".dll"),
        ]
        subprocess.run(link, check=True)
        self.environment["WINEPATH"] = f"Z:{self.python}"

    def start(self, *words: str) -> "subprocess.Popen[str]":
        command = ["wine", str(self.python / "python.exe"), "-m", "tiltyard", *words]
        print("$ tiltyard", *words, flush=True)
        # Pipes, because a Python under Wine cannot start on a redirected file.
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": subprocess.STDOUT}
        return subprocess.Popen(command, cwd=self.home, env=self.environment, encoding="utf-8", **pipes)

    def run(self, *words: str, says: str, statuses: tuple[int, ...] = (0,)) -> None:
        with self.start(*words) as process:
            try:
                said = process.communicate(timeout=LIMIT_S)[0]
            finally:
                process.kill()
        print(said)
        require(process.returncode in statuses and says in said, f"It ended with {process.returncode}.")
        self.require_none_left()

    def pythons(self) -> list[psutil.Process]:
        found = []
        for process in psutil.process_iter():
            with suppress(psutil.Error):
                is_python = process.name().startswith("python.exe") and process.status() != "zombie"
                if is_python and process.environ().get("WINEPREFIX") == self.environment["WINEPREFIX"]:
                    found.append(process)
        return found

    def has_orphan(self) -> bool:
        with suppress(psutil.Error):
            return any(" ".join(each.cmdline()).strip().endswith("# orphan") for each in self.pythons())
        return False

    def require_none_left(self) -> None:
        require(soon(lambda: not self.pythons(), 10), f"Processes were left: {self.pythons()}")


def soon(condition: Callable[[], bool], limit_s: float) -> bool:
    deadline = time.monotonic() + limit_s
    while not condition():
        if time.monotonic() > deadline:
            return False
        time.sleep(0.2)
    return True


def require(holds: bool, otherwise: str) -> None:
    if not holds:
        sys.exit(f"FAILED. {otherwise}")


def exercise(windows: Windows) -> None:
    home = windows.home
    windows.run("init", "bot", says="bot")
    windows.run("check", "bot", *QUICK, says="Passed.")
    windows.run(
        "match", "bot", "house:random", "--games", "2", *QUICK, "--jsonl", "games.jsonl", says="Score: bot"
    )
    games = jsonl.read(home / "games.jsonl")
    require(len(games) == 2 and all(each.moves and not each.failures for each in games), "A game went wrong.")
    shutil.copytree(home / "bot", home / "old")
    windows.run("compare", "bot", "old", "--games", "4", *QUICK, says="No verdict")
    windows.run("pack", "bot", says="bot.zip")
    require("agent.py" in zipfile.ZipFile(home / "bot.zip").namelist(), "The zip has no agent.py.")

    for name, pause_s in (("orphaning", 0), ("slow", 900)):
        (home / name).mkdir()
        (home / name / "agent.py").write_text(ORPHANING.replace("PAUSE", str(pause_s)))
    windows.run("match", "orphaning", "house:random", "--games", "2", *QUICK, says="Endings: 2 ply cap")
    with windows.start("match", "slow", "house:random", "--tc", "900") as match:
        started = soon(windows.has_orphan, 120)
        match.kill()
    require(started, "The agent started no orphan.")
    windows.require_none_left()


def main(folder: Path) -> None:
    windows = Windows(folder.resolve())
    try:
        windows.install()
        exercise(windows)
    finally:
        # Ends this folder's Wine, and no other.
        subprocess.run(["wineserver", "--kill"], env=windows.environment)
    print("All passed, and no process was left.")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        main(Path(sys.argv[1] if sys.argv[1:] else scratch))
