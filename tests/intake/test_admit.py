import importlib.util
import marshal
import os
import shutil
import stat
import struct
import subprocess
import sys
import tracemalloc
import unicodedata
import zipfile

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from tests.support import require, write_files
from tiltyard.faults import InputError, RefusedError
from tiltyard.files import MB
from tiltyard.intake.admit import admit
from tiltyard.intake.store import files_in
from tiltyard.rulesets import load_rules

RULES = load_rules("chessathon")
AGENT = b"def get_move(fen, time_left_ms):\n    return 'e2e4'\n"
CLEAN = {"agent.py": AGENT, "books/caf\u00e9.bin": b"MZ" + bytes(range(200))}
BYTECODE = importlib.util.MAGIC_NUMBER + bytes(12) + marshal.dumps(compile("x = 1", "x", "exec"))
WITH_FIXTURES = settings(suppress_health_check=[HealthCheck.function_scoped_fixture, HealthCheck.too_slow])


def make_zip(path, files, links=(), method=zipfile.ZIP_DEFLATED):
    with zipfile.ZipFile(path, "w", method) as archive:
        for name, content in files.items():
            archive.writestr(name, content)
        for name, target in dict(links).items():
            info = zipfile.ZipInfo(name)
            info.external_attr = (stat.S_IFLNK | 0o777) << 16
            archive.writestr(info, target)
    return path


def make_folder(path, files, links=()):
    write_files(path, files)
    for name, target in dict(links).items():
        (path / name).symlink_to(target)
    return path


def contents(agent):
    return {name: path.read_bytes() for name, path in files_in(agent.code.path).items()}


@pytest.fixture
def take(store):
    return lambda path, rules=RULES: admit(path, rules, "chess", store)


@pytest.fixture
def refusal(take, store, tmp_path):
    """The message, having checked that it is one line, names the submission, and left nothing behind."""

    def refuse(path, rules=RULES):
        before = files_in(tmp_path)
        with pytest.raises(RefusedError) as caught:
            take(path, rules)
        assert files_in(tmp_path) == before
        assert not list(store.root.glob("*"))
        assert str(caught.value).startswith(str(path))
        assert "\n" not in str(caught.value)
        return str(caught.value)

    return refuse


@pytest.fixture(params=[make_zip, make_folder])
def submission(request, tmp_path):
    return lambda files, links=(): request.param(tmp_path / "bot", files, links)


@pytest.mark.parametrize(
    "command",
    [
        "zip -qr ../bot.zip .",
        "zip -qr0 -fz ../bot.zip .",
        "zip -qr - . | cat > ../bot.zip",
        "7z a ../bot.zip .",
        "7z a -mm=LZMA ../bot.zip .",
        "7z a -mm=BZip2 ../bot.zip .",
    ],
)
def test_zips_from_real_tools_equal_the_folder(take, tmp_path, command):
    require(shutil.which(command.split()[0]), command.split()[0])
    folder = write_files(tmp_path / "bot", CLEAN | {"table.txt": b"compressible " * 9000})
    subprocess.run(command, shell=True, cwd=folder, check=True, capture_output=True)
    assert take(tmp_path / "bot.zip") == take(folder)


@pytest.mark.parametrize(
    ("command", "cause"),
    [
        ("zip -qr -P secret ../bot.zip .", "is encrypted"),
        ("7z a -psecret -mem=AES256 ../bot.zip .", "is encrypted"),
        ("7z a -mm=PPMd ../bot.zip .", "with Deflate"),
        ("7z a -t7z ../bot.zip .", "a .7z archive"),
    ],
)
def test_what_real_tools_make_unreadable_is_refused(refusal, tmp_path, command, cause):
    require(shutil.which(command.split()[0]), command.split()[0])
    folder = write_files(tmp_path / "bot", {"agent.py": AGENT * 100})
    subprocess.run(command.split(), cwd=folder, check=True, capture_output=True)
    assert cause in refusal(tmp_path / "bot.zip")


def test_a_finder_zip_plays_with_a_warning(take, tmp_path):
    files = {f"mybot/{unicodedata.normalize('NFD', name)}": content for name, content in CLEAN.items()}
    junk = ["__MACOSX/mybot/._agent.py", ".DS_Store", "mybot/Icon\r", "mybot/__pycache__/x.cpython-312.pyc"]
    agent = take(make_zip(tmp_path / "mybot.zip", {"mybot/": b"", **files, **dict.fromkeys(junk, BYTECODE)}))
    assert (agent.name, contents(agent)) == ("mybot", CLEAN)
    [warning] = agent.warnings
    assert "the Chessathon itself refuses" in warning.text


def test_an_explorer_zip_has_backslashes_and_an_old_code_page(take, tmp_path):
    files = {
        "agent.py": AGENT,
        "books\\": b"",
        "books\\caf?.bin": CLEAN["books/caf\u00e9.bin"],
        "Thumbs.db": b"",
    }
    path = make_zip(tmp_path / "bot.zip", files)
    path.write_bytes(path.read_bytes().replace(b"caf?", "caf\u00e9".encode("cp437")))
    assert contents(take(path)) == CLEAN


@pytest.mark.parametrize("package", ["bot", "src"])
def test_a_package_beside_the_agent_is_no_wrapper(take, submission, package):
    agent = take(
        submission({"agent.py": f"from {package} import get_move".encode(), f"{package}/__init__.py": AGENT})
    )
    assert (agent.contract, agent.modules, agent.imports, agent.warnings) == ("zip", ("agent.py",), (), ())


def test_environments_and_compiled_copies_are_left_out(take, submission):
    extra = {"env/pyvenv.cfg": b"", "env/bin/python": b"\x7fELF", ".git/HEAD": b"", "agent.pyc": BYTECODE}
    assert contents(take(submission(CLEAN | extra))) == CLEAN


def test_links_that_stay_inside_become_copies(take, submission):
    links = {"again": "main.py", "shelf": "books", "main.py": "books/../agent.py"}
    agent = take(submission({"agent.py": AGENT, "books/book": b"e4"}, links))
    assert contents(agent) == {
        **dict.fromkeys(["agent.py", "main.py", "again"], AGENT),
        **dict.fromkeys(["books/book", "shelf/book"], b"e4"),
    }
    assert not any(path.is_symlink() for path in agent.code.path.rglob("*"))


@pytest.mark.parametrize("target", ["../outside.txt", "{tmp}/outside.txt", "books/../../outside.txt"])
def test_a_link_that_leaves_is_refused(refusal, submission, tmp_path, target):
    (tmp_path / "outside.txt").write_text("not the agent's")
    assert "link leak leaves" in refusal(submission(CLEAN, {"leak": target.format(tmp=tmp_path)}))


@pytest.mark.parametrize("links", [{"a": "b", "b": "a"}, {"books/up": ".."}, {"a": "nothing"}])
def test_a_link_that_ends_nowhere_is_refused(refusal, submission, links):
    assert "the link" in refusal(submission(CLEAN, links))


@pytest.mark.parametrize(
    "name", ["../evil.py", "a\\..\\..\\evil.py", "{tmp}/evil.py", "C:\\evil.py", "\\evil.py"]
)
def test_a_path_that_leaves_is_refused(refusal, tmp_path, name):
    path = make_zip(tmp_path / "bot.zip", CLEAN | {name.format(tmp=tmp_path): b""})
    assert "leaves the folder" in refusal(path)


@pytest.mark.parametrize(
    ("name", "cause"),
    [
        ("./agent.py", "twice"),
        ("agent.py/x", "clashes"),
        ("x" * 300, "too long"),
        ("a/" * 40 + "x", "folders deep"),
        ("\x1b[2Jx", "Rename it"),
    ],
)
def test_a_name_that_cannot_be_stored_is_refused(refusal, tmp_path, name, cause):
    assert cause in refusal(make_zip(tmp_path / "bot.zip", CLEAN | {name: b""}))


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b"\x7fELF" + bytes(60), "native binary (ELF)"),
        (b"MZ" + bytes(58) + struct.pack("<I", 2000) + bytes(1936) + b"PE\0\0", "native binary (PE)"),
        (b"\xcf\xfa\xed\xfe" + bytes(60), "native binary (Mach-O)"),
        (b"\xca\xfe\xba\xbe\0\0\0\2", "native binary (Mach-O)"),
        (BYTECODE, "Python bytecode without its source"),
        (b"\xca\xfe\xba\xbe\0\0\0\x3d" + bytes(60), "JVM bytecode"),
        (b"PK\3\4" + bytes(22) + b"\x09\0\0\0META-INF/", "JVM bytecode"),
        (b"\0asm\1\0\0\0", "WebAssembly bytecode"),
    ],
    ids=["elf", "pe", "mach-o", "universal", "bytecode", "class", "jar", "wasm"],
)
def test_machine_code_is_known_by_its_content(refusal, submission, content, cause):
    assert f"weights.onnx is {'a ' * cause.startswith('native')}{cause}" in refusal(
        submission(CLEAN | {"weights.onnx": content})
    )


def test_a_name_alone_is_no_machine_code(take, submission):
    names = [f"file.{suffix}" for suffix in ("bin", "npz", "pt", "safetensors", "rtbw", "so", "exe")]
    assert len(contents(take(submission(CLEAN | dict.fromkeys(names, b"data"))))) == 9


def test_the_limits_are_exact(take, refusal, submission, store):
    path = submission({"agent.py": AGENT, "a": bytes(MB - len(AGENT)), "b": b"x"})
    assert "limit of 1 MB. Its largest file is a" in refusal(path, RULES.changed(bundle_mb=1))
    assert "more than 2 files" in refusal(path, RULES.changed(bundle_files=2))
    assert len(contents(take(path, RULES.changed(bundle_files=3, bundle_mb=2)))) == 3


def test_more_than_ten_thousand_files_are_refused(refusal, tmp_path):
    files = dict.fromkeys(map(str, range(10_000)), b"") | {"agent.py": AGENT}
    assert "more than 10,000 files" in refusal(
        make_zip(tmp_path / "bot.zip", files, method=zipfile.ZIP_STORED)
    )


@pytest.mark.parametrize("method", [zipfile.ZIP_DEFLATED, zipfile.ZIP_BZIP2, zipfile.ZIP_LZMA])
def test_a_zip_that_lies_about_its_size_is_refused_in_little_memory(refusal, tmp_path, method):
    path = make_zip(tmp_path / "bot.zip", {"agent.py": AGENT, "bomb": bytes(40 * MB)}, method=method)
    path.write_bytes(path.read_bytes().replace(struct.pack("<I", 40 * MB), struct.pack("<I", 100)))
    tracemalloc.start()
    message = refusal(path, RULES.changed(bundle_mb=1))
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert "bomb" in message
    assert peak < (100 if method == zipfile.ZIP_LZMA else 10) * MB


@pytest.mark.parametrize(
    ("files", "advice"),
    [
        ({"README.md": b""}, "neither agent.py"),
        ({"main.py": AGENT}, "neither agent.py"),
        ({"Agent.py": AGENT}, "it is at Agent.py"),
        ({"agent.py.txt": AGENT}, "it is at agent.py.txt"),
        ({"README.md": b"", "src/agent.py": AGENT}, "it is at src/agent.py"),
        ({".DS_Store": b""}, "it is empty"),
    ],
)
def test_no_entry_point_is_refused_with_advice(refusal, submission, files, advice):
    message = refusal(submission(files))
    assert "no entry point" in message
    assert advice in message


def test_a_long_stream_that_claims_to_hold_nothing_is_not_read(refusal, tmp_path):
    path = make_zip(tmp_path / "bot.zip", {"agent.py": AGENT})
    with zipfile.ZipFile(path, "a") as archive:
        archive.writestr("padding", bytes(5000))
        archive.getinfo("padding").file_size = archive.getinfo("padding").CRC = 0
    assert "padding is damaged" in refusal(path)


def test_what_is_no_zip_is_refused(refusal, take, tmp_path):
    whole = make_zip(tmp_path / "whole.zip", CLEAN).read_bytes()
    write_files(tmp_path, {"text.zip": b"hello", "empty.zip": b"", "cut.zip": whole[:-30], "agent.py": AGENT})
    assert "not a zip" in refusal(tmp_path / "text.zip")
    assert "not a zip" in refusal(tmp_path / "empty.zip")
    assert "cut off" in refusal(tmp_path / "cut.zip")
    assert "Give the folder" in refusal(tmp_path / "agent.py")
    with pytest.raises(InputError, match="no such folder or zip"):
        take(tmp_path / "absent")


@pytest.mark.skipif(sys.platform == "win32", reason="needs a named pipe")
def test_a_pipe_is_refused_without_waiting_for_it(refusal, tmp_path):
    os.mkfifo(write_files(tmp_path / "bot", CLEAN) / "pipe")
    assert "pipe is a pipe" in refusal(tmp_path / "bot")


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "utf-16-le", "cp1252", "cp1255"])
def test_source_in_a_windows_encoding_runs(take, tmp_path, encoding):
    word = "\u05e9\u05dc\u05d5\u05dd" if encoding == "cp1255" else "cr\u00e9\u00e9"
    agent = take(write_files(tmp_path / "bot", {"agent.py": f"word = '{word}'\r\n".encode(encoding)}))
    names = {}
    exec(contents(agent)["agent.py"], names)
    assert names["word"] == word
    assert "agent.py is saved as" in agent.warnings[0].text


def test_source_that_declares_its_encoding_is_untouched(take, tmp_path):
    files = {"agent.py": "# -*- coding: koi8-r -*-\nword = '\u0448\u0430\u0445'\n".encode("koi8-r")}
    assert contents(take(write_files(tmp_path / "bot", files))) == files


def test_requirements_from_powershell_are_read_unless_the_rules_forbid_them(take, refusal, submission):
    path = submission(CLEAN | {"requirements.txt": "scipy==1.14.1\r\ntqdm\r\n".encode("utf-16")})
    assert "does not allow requirements.txt" in refusal(path, load_rules("chessathon-final"))
    assert take(path).requirements == ("scipy==1.14.1", "tqdm")


def test_a_misnamed_requirements_file_gets_a_warning(take, tmp_path):
    agent = take(write_files(tmp_path / "bot", CLEAN | {"Requirements.txt.txt": b"scipy"}))
    assert (agent.requirements, agent.warnings[0].fix) == ((), "Rename it to requirements.txt.")


def test_the_source_is_scanned_even_if_the_host_cannot_parse_it(take, tmp_path):
    files = {
        "agent.py": 'import numba, net\ntype Move = str\nprint(f"{d["k"]}")\nimport scipy.special  # torch\n',
        "net.py": "from yaml import load",
        "train.py": "import pandas, onnxruntime",
        "random.py": "",
        "tools/chess.py": "",
    }
    agent = take(write_files(tmp_path / "bot", files))
    assert (agent.libraries, agent.imports) == (("numba",), ("numba", "scipy", "yaml"))
    assert [warning.text.split(",")[0] for warning in agent.warnings] == [
        "random.py shadows the module random"
    ]


@WITH_FIXTURES
@given(st.sampled_from([0, 8, 12, 14]), st.lists(st.tuples(st.integers(0), st.integers(0, 255)), max_size=4))
def test_a_damaged_zip_is_refused_or_gives_the_same_code(take, tmp_path, method, damage):
    path = make_zip(tmp_path / "bot.zip", {"agent.py": AGENT, "b/c": b"data"}, {"d": "b"}, method)
    raw = bytearray(path.read_bytes())
    for at, byte in damage:
        raw[at * 7919 % len(raw)] = byte
    path.write_bytes(raw)
    try:
        agent = take(path)
    except RefusedError:
        return
    assert contents(agent)["agent.py"] == AGENT


@WITH_FIXTURES
@given(
    st.lists(
        st.lists(st.sampled_from(["..", "/", "\\", ".", "a", "C:", " ", "\u00e9"])).map("".join), max_size=3
    )
)
def test_no_name_writes_outside_the_bundle(take, store, tmp_path, names):
    path = make_zip(tmp_path / "bot.zip", {"agent.py": AGENT, **{name or "a": b"" for name in names}})
    try:
        assert "agent.py" in contents(take(path))
    except RefusedError as error:
        assert "\n" not in str(error)
    assert {item.name for item in tmp_path.iterdir()} <= {"bot.zip", "store"}
    assert sorted(item.name for item in store.root.glob("*")) == store.digests()
