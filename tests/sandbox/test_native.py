"""The sandbox's promises for a native program and its build. Every target is the test's own."""

import socket
import uuid

import psutil
import pytest

from tests.programs.making import c_program, program
from tiltyard.arena.builds import BuildError

pytestmark = pytest.mark.usefixtures("cgroups")
NETWORK = "#include <arpa/inet.h>\n#include <pthread.h>\n#include <sched.h>\n#include <sys/prctl.h>\n"
CONNECT = (
    "struct sockaddr_in to = {{AF_INET, htons({port}), {{htonl(INADDR_LOOPBACK)}}}};"
    "int reached = !connect(socket(AF_INET, SOCK_STREAM, 0), (void *)&to, sizeof to);"
)


def said(arena, setup, top="", **changes):
    record = arena.play(c_program(arena, setup=setup, top=NETWORK + top), "random", ply_cap=1, **changes)
    assert record.failures == [], record.reason
    return record.seats["white"].output.removesuffix("the end")


def refusal(arena, build, files=None, **changes):
    agent = program(arena, {"main.c": "", "agent.toml": f"build = '''{build}'''"} | (files or {}))
    with pytest.raises(BuildError) as refused:
        arena.supervisor.prepare(arena.spec(agent, "random", **changes).white, "chess")
    assert not list(arena.store.root.glob(".builds/*/*/"))
    return refused.value


def test_memory(arena):
    agent = c_program(arena, "for (;;) { volatile char *p = malloc(4096); *p = 1; }")
    assert arena.play(agent, "random", memory_mb=64).termination == "out_of_memory"


@pytest.mark.parametrize(
    "start", ["({ int p = fork(); if (!p) pause(); p > 0; })", "!pthread_create(&t, 0, (void *)pause, 0)"]
)
def test_processes_and_threads(arena, start):
    setup = f'pthread_t t; int n = 0; while (n < 99 && {start}) n++; fprintf(stderr, "%d", n);'
    assert int(said(arena, setup, processes=16)) in (14, 15)


def test_cores_network_and_files(arena, tmp_path):
    (secret := tmp_path / "secret").write_text("secret")
    with socket.create_server(("127.0.0.1", 0)) as listener:
        setup = (
            CONNECT.format(port=listener.getsockname()[1])
            + f"""
            cpu_set_t all; memset(&all, 255, sizeof all);
            sched_setaffinity(0, sizeof all, &all); sched_getaffinity(0, sizeof all, &all);
            fprintf(stderr, "%d %d %d ", CPU_COUNT(&all), reached, !access("{secret}", F_OK));
            fprintf(stderr, "%d %d ", creat("x", 0600) >= 0, creat("/tmp/x", 0600) >= 0);
            fprintf(stderr, "%d %d", getuid(), !system("gcc --version >/dev/null 2>&1"));
        """
        )
        assert said(arena, setup) == "1 0 0 0 1 65534 0"


def test_it_is_suspended_off_its_turn(arena):
    spin = "void *spin(void *p) { for (;;); }"
    start = "pthread_t t; pthread_create(&t, 0, spin, 0);"
    agent = c_program(arena, 'fprintf(stderr, "%ld ", clock() / 1000)', start, NETWORK + spin)
    sleeper = c_program(arena, "sleep(1)")
    before, after = arena.play(agent, sleeper, ponder=False, ply_cap=3).seats["white"].output.split()[:2]
    assert int(after) - int(before) < 300


def test_no_process_is_left(arena):
    name = uuid.uuid4().hex[:15]
    setup = f'prctl(PR_SET_NAME, "{name}"); if (!fork()) {{ setsid(); if (!fork()) pause(); exit(0); }}'
    said(arena, setup)
    left = [p for p in psutil.process_iter(["name", "status"]) if p.info["name"] == name]
    assert [p for p in left if p.info["status"] != "zombie"] == []


def test_a_build_cannot_include_a_hosts_file(arena, tmp_path):
    (secret := tmp_path / "secret.h").write_text("#error the secret")
    refused = refusal(arena, "gcc main.c", {"main.c": f'#include "{secret}"'})
    assert "the secret" not in str(refused) and "sees only its source" in refused.fix


def test_a_build_has_no_network(arena):
    with socket.create_server(("127.0.0.1", 0)) as listener:
        connect = CONNECT.format(port=listener.getsockname()[1])
        source = NETWORK + f'#include <stdio.h>\nint main() {{ {connect} perror(""); return !reached; }}'
        assert "has no network" in refusal(arena, "gcc main.c && ./a.out", {"main.c": source}).fix


@pytest.mark.parametrize(
    ("build", "cause"),
    [
        ("while :; do sleep 9 & done", "more than 256 processes"),
        ("cat /dev/zero >big", "wrote more than 1024 MB"),
        ("truncate -s 3G big", "made more than 256 MB"),
        ("yes", "printed more than 1 MB"),
    ],
)
def test_a_build_is_held_to_its_limits(arena, build, cause):
    assert cause in refusal(arena, build).cause


def test_a_build_that_never_ends_is_ended(arena):
    assert "did not end within 1 s" in refusal(arena, "sleep 999", build_limit_s=1).cause


def test_a_link_that_a_build_leaves_brings_nothing_of_the_hosts(arena, tmp_path):
    (secret := tmp_path / "secret").write_text("secret")
    settings = f'build = "ln -s {secret} out; ln -s {tmp_path} up; ln -s main.c in"'
    agent = program(arena, {"main.c": "mine", "agent.toml": settings})
    arena.supervisor.prepare(arena.spec(agent, "random").white, "chess")
    (built,) = arena.store.root.glob(".builds/*/*/")
    assert {path.name: path.is_symlink() for path in built.iterdir()} == dict.fromkeys(
        ["agent.toml", "main.c", "in"], False
    )
