"""The stopwatch and the line reader, against a socket that the test writes to."""

import fcntl
import json
import os
import select
import socket
import threading
import time
from unittest.mock import Mock

import pytest
from hypothesis import given
from hypothesis import strategies as st

from tiltyard.faults import PlatformFault
from tiltyard.inside.wire import OUTPUT_MARK
from tiltyard.players.connection import Connection, Garbled, HungUp, Silence
from tiltyard.players.output import Excerpt, Output


class Wires:
    def __enter__(self):
        self.ours, self.agent = socket.socketpair()
        read_end, self.write_end = os.pipe()
        os.set_blocking(read_end, False)
        self.stream = open(read_end, "rb", buffering=0)  # noqa: PTH123
        return self

    def connect(self, tend=lambda: None):
        return Connection(self.ours, self.stream, Output(), tend)

    def __exit__(self, *exception):
        for end in (self.ours, self.agent, self.stream):
            end.close()
        os.close(self.write_end)


def test_a_reply_that_came_while_we_were_stalled_counts():
    with Wires() as wires:

        def stall():
            wires.agent.send(b'{"move": "e2e4"}\n')
            time.sleep(0.6)

        connection = wires.connect(stall)
        assert connection.ask({}, 0.5, 100) == {"move": "e2e4"}
        assert connection.charged_s < 0.5


def test_a_stall_past_the_deadline_is_our_fault():
    with Wires() as wires, pytest.raises(PlatformFault, match="stalled"):
        wires.connect(lambda: time.sleep(0.4)).ask({}, 0.2, 100)


def test_a_waiting_reply_is_read_before_a_flag():
    with Wires() as wires:
        connection = wires.connect()
        with pytest.raises(Silence):
            connection.wait(0, 100)
        wires.agent.send(b"{}\n")
        assert connection.wait(0, 100) == {}


def test_an_agent_that_does_not_read_cannot_block_us():
    with Wires() as wires, pytest.raises(Silence):
        wires.connect().ask({"fen": "x" * 5_000_000}, 0.1, 100)


@pytest.mark.parametrize("has_poll", [True, False])
def test_all_that_was_printed_before_a_reply_is_read_with_it(monkeypatch, has_poll):
    if not has_poll:
        monkeypatch.delattr(select, "poll")
    with Wires() as wires:
        fcntl.fcntl(wires.write_end, fcntl.F_SETPIPE_SZ, 256 * 1024)
        output = Output()
        connection = Connection(wires.ours, wires.stream, output, lambda: None)
        for printed in (b"", b"short", b"x" * 200_000 + b"long", b""):
            os.write(wires.write_end, printed)
            wires.agent.send(b"{}\n")
            connection.wait(5, 100)
            connection.finish_reading()
            assert output.take_recent()[-5:] == printed[-5:].decode()


def relayed(wires):
    output = Output()
    return Connection(wires.ours, wires.stream, output, lambda: None, relayed=True), output


def test_output_that_its_reply_overtook_is_waited_for_off_the_clock():
    with Wires() as wires:
        connection, output = relayed(wires)
        # The second prints the mark's character itself, which must not cost the third its output.
        for early, late, kept in ((b"a", b"b", "ab"), (b"\x1e\x1e", None, ""), (b"", b"c", "c")):
            os.write(wires.write_end, early)
            wires.agent.send(b"{}\n")
            connection.ask({}, 5, 100)
            charged_s = connection.charged_s
            relay = threading.Timer(0.05, os.write, (wires.write_end, late + OUTPUT_MARK if late else b""))
            relay.start()
            connection.finish_reading()
            assert (output.take_recent(), connection.charged_s) == (kept, charged_s)
            relay.join()


def test_an_agent_that_withholds_its_marks_is_waited_for_once(monkeypatch):
    monkeypatch.setattr("tiltyard.players.connection.OUTPUT_PATIENCE_S", 0.01)
    with Wires() as wires:
        connection, output = relayed(wires)
        wires.agent.send(b"{}\n")
        connection.ask({}, 5, 100)
        connection.finish_reading()
        wires.agent.send(b"{}\n")
        connection.ask({}, 5, 100)
        waits = []
        monkeypatch.setattr(select, "poll", lambda: Mock(poll=waits.append))
        os.write(wires.write_end, b"still read")
        connection.finish_reading()
        assert (waits, output.take_recent()) == ([], "still read")


@given(
    st.binary(max_size=200)
    | st.dictionaries(st.text(max_size=9), st.integers()).map(json.dumps).map(str.encode)
)
def test_any_bytes_give_an_object_or_a_named_failure(line):
    with Wires() as wires:
        wires.agent.sendall(line + b"\n")
        wires.agent.close()
        first = line.split(b"\n")[0]
        try:
            assert wires.connect().wait(5, 100) == json.loads(first)
        except (Garbled, HungUp):
            assert len(first) > 100 or not first.startswith(b'{"') or not first.endswith(b"}")


@given(st.lists(st.text("abc", max_size=30)))
def test_an_excerpt_is_the_start_and_the_end(chunks):
    excerpt, whole = Excerpt(10), "".join(chunks)
    for chunk in chunks:
        excerpt.add(chunk.encode())
    gap = f"\n[{len(whole) - 20} bytes left out]\n"
    assert excerpt.text() == (whole if len(whole) <= 20 else whole[:10] + gap + whole[-10:])
