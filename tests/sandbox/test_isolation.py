"""What an agent cannot see or reach. Every target is a file, process or listener that the test made."""

import fcntl
import os
import platform
import shutil
import socket
import subprocess
import uuid

import pytest

from tests.playing import ask, marked, marker
from tests.support import eventually, require
from tiltyard.players.base import Seat
from tiltyard.rulesets import load_rules


def test_there_is_no_network(arena):
    name = f"\0tiltyard-test-{uuid.uuid4().hex}"
    with socket.create_server(("127.0.0.1", 0)) as tcp, socket.socket(socket.AF_UNIX) as abstract:
        abstract.bind(name)
        abstract.listen()
        seen = arena.probe(f"""
            import socket
            def probe():
                return [
                    attempt(lambda: socket.create_connection({tcp.getsockname()}, 5)),
                    attempt(lambda: socket.socket(socket.AF_UNIX).connect({name!r})),
                    [line.split(":")[0].strip() for line in open("/proc/net/dev") if ":" in line],
                ]
        """)
        assert seen == ["ECONNREFUSED", "ECONNREFUSED", ["lo"]]
        tcp.setblocking(False)
        with pytest.raises(BlockingIOError):
            tcp.accept()


def test_it_sees_neither_the_hosts_files_nor_another_bundle(arena, tmp_path):
    secret = tmp_path / "secret.txt"
    secret.write_text("secret")
    paths = [str(secret), str(arena.shuffler().code.path), __file__, pytest.__file__]
    assert arena.probe(f"def probe(): return [os.path.exists(path) for path in {paths}]") == [False] * 4


def test_the_hosts_packages_are_hidden(arena):
    seen = arena.probe("""
        import importlib.util
        def probe():
            return [name for name in ("pytest", "tiltyard", "pip", "chess") if importlib.util.find_spec(name)]
    """)
    assert seen == ["chess"]


def test_only_scratch_space_is_writable(arena):
    seen = arena.probe("""
        import chess
        def probe():
            folders = ["/", "/agent", "/dev", "/usr/lib", "/tmp", "/dev/shm"]
            folders += [os.path.dirname(module.__file__) for module in (chess, json)]
            writable = [folder for folder in folders if os.access(folder, os.W_OK)]
            return writable, attempt(lambda: open(__file__, "a"))
    """)
    assert seen[0] == ["/tmp", "/dev/shm"]
    assert seen[1] in ("EROFS", "EACCES")


def test_it_cannot_see_or_signal_a_process_outside(arena):
    mark = marker()
    with subprocess.Popen(["sleep", mark]) as outsider:
        seen = arena.probe(f"""
            def probe():
                lines = [open(f"/proc/{{p}}/cmdline").read() for p in os.listdir("/proc") if p.isdigit()]
                return len(lines), {mark!r} in str(lines), attempt(lambda: os.kill({outsider.pid}, 0))
        """)
        outsider.kill()
    assert seen[0] <= 2
    assert seen[1:] == [False, "ESRCH"]


def test_it_cannot_see_its_opponent(arena):
    mark = marker()
    white = arena.shuffler(
        f"import subprocess; subprocess.Popen(['sleep', '{mark}']); open('/tmp/note', 'w')"
    )
    black = arena.shuffler(
        "import glob",
        "lines = [open(path).read() for path in glob.glob('/proc/[0-9]*/cmdline')]\n"
        f"print(glob.glob('/tmp/note'), '{mark}' in str(lines))",
    )
    assert arena.play(white, black).moves[1].output == "[] False\n"


def test_it_inherits_no_environment_or_descriptor(arena, backend, monkeypatch, tmp_path):
    monkeypatch.setenv("TILTYARD_TEST_SECRET", "secret")
    with (tmp_path / "open.txt").open("w") as file:
        os.set_inheritable(file.fileno(), True)
        names, targets = arena.probe("""
            def probe():
                links = [f"/proc/self/fd/{fd}" for fd in range(100)]
                return list(os.environ), [os.readlink(link) for link in links if os.path.exists(link)]
        """)
    assert not {"TILTYARD_TEST_SECRET", "PYTEST_CURRENT_TEST", "COLUMNS"} & set(names)
    assert [target.split(":")[0] for target in targets[:3]] == ["/dev/null", "pipe", "pipe"]
    # Besides its own output, it has the two ends of the wire.
    assert len([target for target in targets[3:] if target != targets[2]]) == 2
    # In a container, the runner keeps one more copy of the output, for its marks.
    assert len(targets) == {"bubblewrap": 5, "podman": 6}[backend]


def test_it_is_unprivileged_on_the_host_too(arena):
    mark = marker()
    agent = arena.shuffler(f"import subprocess; subprocess.Popen(['sleep', '{mark}'])")
    with arena.supervisor.player(Seat(agent, load_rules("chessathon")), "chess") as player:
        ask(player)
        (child,) = eventually(lambda: marked(mark))
        with open(f"/proc/{child.pid}/status") as file:  # noqa: PTH123
            status = {key: value.split() for key, _, value in (line.partition(":") for line in file)}
    assert "0" not in status["Uid"] + status["Gid"] + status["Groups"]
    assert {status[name][0] for name in ("CapEff", "CapPrm", "CapBnd", "CapAmb")} == {"0" * 16}
    assert (status["NoNewPrivs"], status["Seccomp"]) == (["1"], ["2"])


def test_dangerous_system_calls_are_refused(arena):
    pyseccomp = pytest.importorskip("pyseccomp")
    calls = ["ptrace", "mount", "keyctl", "add_key", "bpf", "io_uring_setup", "setns", "userfaultfd"]
    numbers = {call: pyseccomp.resolve_syscall(pyseccomp.Arch.NATIVE, call) for call in [*calls, "clone"]}
    seen = arena.probe(f"""
        import ctypes, socket
        libc = ctypes.CDLL(None, use_errno=True)
        def error(result):
            return errno.errorcode[ctypes.get_errno()] if result == -1 else "ok"
        def probe():
            numbers = {numbers}
            seen = {{call: error(libc.syscall(numbers[call], 0, 0, 0, 0, 0)) for call in {calls}}}
            seen["new user namespace"] = error(libc.unshare(0x10000000))
            # With CLONE_FS beside it, an unfiltered kernel would say EINVAL and start nothing.
            seen["clone into one"] = error(libc.syscall(numbers["clone"], 0x10000200, 0, 0, 0, 0))
            seen["the limits of process 1"] = error(libc.prlimit(1, 9, (ctypes.c_ulong * 2)(), None))
            return seen, attempt(lambda: socket.socket(40, socket.SOCK_STREAM))
    """)
    assert set(seen[0].values()) == {"EPERM"}, seen
    assert seen[1] == "EAFNOSUPPORT"


def test_a_foreign_abi_kills_the_agent(arena):
    require(platform.machine() == "x86_64" or pytest.skip("x32 exists only on x86-64"), "x86-64")
    record = arena.play(arena.shuffler("import ctypes", "ctypes.CDLL(None).syscall(0x40000000 + 39)"))
    assert (record.termination, record.reason) == ("crash", "White was killed by SIGSYS.")


def test_a_lock_on_a_shared_file_tells_nothing(arena):
    agent = arena.shuffler("""
        import fcntl
        held = open(__file__)
        fcntl.flock(held, fcntl.LOCK_EX)
        fcntl.lockf(held, fcntl.LOCK_SH)
    """)
    path = agent.code.path / "agent.py"
    with (
        arena.supervisor.player(Seat(agent, load_rules("chessathon")), "chess") as player,
        path.open() as file,
    ):
        assert ask(player) == "g1f3"
        with open("/proc/locks") as locks:  # noqa: PTH123
            assert f":{path.stat().st_ino} " not in locks.read()
        fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)


def test_it_has_a_shell_but_no_other_language_unless_the_rules_say_so(arena, backend):
    source = """
        import glob, hashlib, sqlite3, ssl, subprocess
        def works(line):
            return subprocess.run(line, shell=True, capture_output=True).returncode == 0
        def probe():
            libraries = [*glob.glob("/usr/lib/gcc"), *glob.glob("/usr/lib/*/libperl*")]
            compiles = any(works(f"{cc} --version") for cc in ["gcc", *glob.glob("/usr/lib/gcc/*/*/cc1")])
            return works("echo a | sed s/a/b/ | grep b"), works("perl -e 1"), compiles, bool(libraries)
    """
    # A container keeps its image's libraries.
    assert arena.probe(source) == [True, False, False, backend == "podman"]
    require(backend == "podman" or shutil.which("perl"), "perl")
    assert arena.probe(source, host_programs=True)[:2] == [True, True]
