import subprocess
import sys
from pathlib import Path

import pytest

from tiltyard.sandbox.runtimes.pythons import Pythons

RELEASE = f"{sys.version_info.major}.{sys.version_info.minor}"


@pytest.fixture
def started(monkeypatch):
    commands, run = [], subprocess.run
    monkeypatch.setattr(
        subprocess, "run", lambda command, **more: commands.append(command) or run(command, **more)
    )
    return commands


def test_an_interpreter_is_asked_about_itself_once(tmp_path, started):
    first = Pythons(tmp_path).find(RELEASE)
    assert first.version == sys.version_info[:3]
    assert Pythons(tmp_path).find(RELEASE) == first
    assert len(started) == 1


@pytest.mark.parametrize("kept_bytes", [0, 40])
def test_an_answer_that_was_cut_off_is_asked_for_again(tmp_path, kept_bytes):
    first = Pythons(tmp_path).find(RELEASE)
    (kept,) = (tmp_path / "probed").iterdir()
    kept.write_bytes(kept.read_bytes()[:kept_bytes])
    assert Pythons(tmp_path).find(RELEASE) == first


def test_a_launcher_is_asked_every_time(tmp_path, started, monkeypatch):
    launcher = tmp_path / "python"
    launcher.write_text(f'#!/bin/sh\nexec {sys._base_executable} "$@"\n')
    launcher.chmod(0o755)
    real = Path(sys._base_executable).resolve()
    monkeypatch.setattr(sys, "_base_executable", str(launcher))
    assert [Pythons(tmp_path).find(RELEASE).executable for _ in range(2)] == [real, real]
    assert len(started) == 2
