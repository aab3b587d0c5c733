import os
import stat
import subprocess
import sys
import time

import pytest

from tiltyard.faults import PlatformFault
from tiltyard.intake.store import hash_folder

FILES = {"agent.py": b"code", "net/weights.bin": b"weights"}


def test_a_bundle_is_named_by_its_names_and_contents(store):
    bundle = store.add(FILES)
    assert bundle == store.add(dict(reversed(FILES.items()))) == store.get(bundle.digest)
    others = [store.add(files) for files in ({"a": b"bc"}, {"ab": b"c"}, FILES | {"agent.py": b"edoc"})]
    assert len({bundle.digest, *(other.digest for other in others)}) == 4


def test_the_hash_never_changes_because_records_hold_it(store):
    assert store.add(FILES).digest == "99baa3bed48dd7bbd4efa50757f30e8923ce376bf4e5108cfbfd97cf59d94327"


@pytest.mark.skipif(sys.platform == "win32", reason="needs POSIX modes")
def test_anyone_may_read_a_bundle_and_nobody_write_it(store):
    mask = os.umask(0o077)
    try:
        folder = store.add(FILES).path
    finally:
        os.umask(mask)
    modes = {(path.is_dir(), stat.S_IMODE(path.stat().st_mode)) for path in [folder, *folder.rglob("*")]}
    assert modes == {(True, 0o555), (False, 0o444)}


@pytest.mark.parametrize("name", ["..", "", "0" * 64])
def test_a_missing_bundle_is_our_fault(store, name):
    digest = store.add(FILES).digest
    store.remove(name)
    with pytest.raises(PlatformFault, match="missing"):
        store.get(name)
    store.remove(digest)
    assert not list(store.root.iterdir())


def test_processes_may_store_the_same_files_at_once(store):
    script = f"""
import sys
from tiltyard.intake.store import BundleStore
print(flush=True)
input()
for number in range(25):
    BundleStore(sys.argv[1]).add({FILES!r} | {{"number": bytes(number)}})
"""
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
    writers = [subprocess.Popen([sys.executable, "-c", script, store.root], **pipes) for _ in range(3)]
    for writer in writers:
        writer.stdout.readline()
    for writer in writers:
        print(file=writer.stdin, flush=True)
    for writer in writers:
        writer.communicate()
        assert writer.returncode == 0
    assert [hash_folder(path) == path.name for path in store.root.iterdir()] == [True] * 25


def test_a_sweep_takes_old_leftovers_and_only_when_asked_old_bundles(store):
    digest = store.add(FILES).digest
    with store.scratch() as leftover:
        store.sweep(time.time(), bundles_older_than_s=60)
        assert leftover.exists()
        store.sweep(time.time() + 100_000)
        assert (leftover.exists(), store.has(digest)) == (False, True)
    store.sweep(time.time() + 100, bundles_older_than_s=60)
    assert not store.has(digest)
