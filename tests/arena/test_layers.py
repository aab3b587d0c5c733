import os
import subprocess
import sys

import pytest

from tiltyard.faults import PlatformFault
from tiltyard.sandbox.runtimes.layers import ensure

BUILDER = """
import sys, time
from pathlib import Path
from tiltyard.sandbox.runtimes.layers import ensure

def fill(target):
    print("built")
    time.sleep(0.5)
    (target / "whole").touch()

assert (ensure(Path(sys.argv[1]), fill) / "whole").exists()
"""


def test_two_processes_build_a_layer_once(tmp_path):
    command = [sys.executable, "-c", BUILDER, tmp_path / "layer"]
    builders = [subprocess.Popen(command, stdout=subprocess.PIPE, text=True) for _ in range(2)]
    assert sorted(builder.communicate()[0] for builder in builders) == ["", "built\n"]
    assert [builder.returncode for builder in builders] == [0, 0]


def test_a_failed_build_leaves_nothing(tmp_path):
    def fill(target):
        (target / "half").touch()
        raise OSError("No space left on device")

    with pytest.raises(PlatformFault, match="No space"):
        ensure(tmp_path / "layer", fill)
    assert not any(path.is_dir() for path in tmp_path.iterdir())


def test_a_layer_is_readable_whatever_the_umask(tmp_path):
    umask = os.umask(0o077)
    try:
        layer = ensure(tmp_path / "layer", lambda target: (target / "file").touch())
    finally:
        os.umask(umask)
    assert [path.stat().st_mode & 0o777 for path in (layer, layer / "file")] == [0o755, 0o644]
