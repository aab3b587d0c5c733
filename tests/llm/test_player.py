"""Retries, and whose fault a failure is."""

import json
import socket
import threading
from contextlib import contextmanager

import pytest

from tests.model_standin import Answer, StandInModel
from tests.support import eventually
from tiltyard.faults import InputError, PlatformFault
from tiltyard.games import CHESS, Colour
from tiltyard.intake.llm.agents import (
    Connection,
    ModelSettings,
    Sampling,
    check_endpoint,
    connections,
    model_agent,
)
from tiltyard.intake.resolve import house_agent
from tiltyard.players.base import Seat
from tiltyard.players.llm import server as llm_server
from tiltyard.players.llm.http import OverContext
from tiltyard.players.llm.server import ModelServer
from tiltyard.records.turns import turns_of
from tiltyard.referee.spec import GameSpec
from tiltyard.rulesets import load_rules

GOOD, BAD = "Centre. <uci_move>e2e4</uci_move>", "<uci_move>e2e5</uci_move>"
KEY = "sk-a-key-that-must-stay-secret"


@pytest.fixture(autouse=True)
def _short_waits(monkeypatch):
    monkeypatch.setattr(llm_server, "BACK_OFF_S", (0.01,) * 5)


def first_move(sandboxed, server, *overrides, sampling=None):
    """A whole game, through the referee, that ends after the model's one turn."""
    rules = load_rules("gcc", ["ply_cap=1", *overrides])
    connection = Connection(endpoint=server.url, model="m")
    settings = ModelSettings(template="{{ FEN }}", connection=connection, sampling=sampling or Sampling())
    seats = Seat(model_agent("m", settings), rules), Seat(house_agent("random"), rules)
    record = sandboxed.play(GameSpec("chess", *seats, rules))
    return record, turns_of(record, Colour.WHITE).get(0)


@contextmanager
def client_of(*script, limit_s=30, **connection):
    with StandInModel(*script) as server:
        client = ModelServer(Connection(endpoint=server.url, model="m", **connection), 30, lambda: None)
        yield server, client, lambda: client.ask(CHESS.start_fen, Sampling(), limit_s)


def test_the_fourth_attempt_still_counts_and_each_is_the_same_single_message(sandboxed):
    with StandInModel("No tags", Answer("<uci_mo", finish_reason="length"), BAD, GOOD) as server:
        record, turn = first_move(sandboxed, server, sampling=Sampling(temperature=0))
    assert [move.uci for move in record.moves] == ["e2e4"]
    flaws = [(each.flaw, each.cut_off) for each in turn.attempts]
    assert flaws == [("missing", False), ("missing", True), ("illegal", False), (None, False)]
    assert turn.explanation == "Centre."
    message = {"role": "user", "content": CHESS.start_fen}
    assert server.requests == [{"model": "m", "messages": [message], "max_tokens": 500, "temperature": 0}] * 4


@pytest.mark.parametrize(("script", "requests"), [([BAD] * 4, 4), (["<uci_move>RESIGN</uci_move>"], 1)])
def test_four_failures_or_the_word_resign_end_the_game(sandboxed, script, requests):
    with StandInModel(*script) as server:
        record, turn = first_move(sandboxed, server)
    assert (record.result, record.termination) == ("0-1", "resignation")
    assert len(server.requests) == len(turn.attempts) == requests


def test_a_failing_server_uses_up_no_attempt_and_no_clock(sandboxed):
    with StandInModel(BAD, BAD, BAD, Answer(status=429, headers={"Retry-After": 2}), GOOD) as server:
        record, turn = first_move(sandboxed, server, "clock=60+0")
    assert (len(turn.attempts), turn.server_faults) == (4, 1)
    assert record.moves[0].ms == pytest.approx(sum(attempt.ms for attempt in turn.attempts))


def test_a_server_that_refuses_us_cancels_the_game(sandboxed):
    with StandInModel(Answer("No such model", status=404)) as server:
        record, _ = first_move(sandboxed, server)
    assert (record.result, record.termination, record.failures) == ("*", "cancelled", [])


def test_a_prompt_over_the_context_is_the_entrants_fault_and_is_explained(sandboxed):
    said = "This model's maximum context length is 512 tokens."
    with StandInModel(Answer(said, status=400)) as server:
        record, turn = first_move(sandboxed, server)
    assert (record.result, record.termination, len(server.requests)) == ("0-1", "resignation", 1)
    assert "Shorten the template" in turn.problem
    assert said in turn.problem


def test_a_time_out_uses_an_attempt_while_the_server_is_otherwise_answering(sandboxed):
    with StandInModel(*[Answer(GOOD, delay_s=30)] * 2, GOOD) as server:
        record, turn = first_move(sandboxed, server, "move_limit_s=1.5")
    assert [each.flaw for each in turn.attempts] == ["timeout", None]
    assert record.moves[0].uci == "e2e4"


def test_passing_failures_are_waited_out():
    loading = [Answer("Loading model", status=503)] * 2
    broken = [Answer(status=500), Answer(raw=b"<html>"), Answer(raw=b'{"choices": []}'), Answer(status=429)]
    with client_of(*broken, *loading, Answer(GOOD, finish_reason="abort"), GOOD) as (_, client, ask):
        assert (ask().text, client.faults) == (GOOD, 7)


def test_lasting_failures_are_a_platform_fault():
    with client_of(*[Answer(status=502)] * 9) as (server, _, ask), pytest.raises(PlatformFault, match="502"):
        ask()
    assert len(server.requests) == 6
    with socket.socket() as unused:
        unused.bind(("127.0.0.1", 0))
        nobody = Connection(endpoint=f"http://127.0.0.1:{unused.getsockname()[1]}/v1", model="m")
        with pytest.raises(PlatformFault, match="connection failed"):
            ModelServer(nobody, 30, lambda: None).ask("Hi", Sampling(), 30)


def test_a_time_out_is_not_the_models_when_the_server_answers_nothing():
    with client_of(*[Answer(delay_s=30)] * 9, limit_s=0.1) as (server, _, ask):
        server.probe_answer = Answer(status=500)
        with pytest.raises(PlatformFault, match="one-token"):
            ask()


def test_a_late_request_is_repeated_only_when_no_other_game_uses_the_server():
    release, order = threading.Event(), []

    def play(prompt):
        if prompt == "other":
            release.wait(30)
        order.append(prompt)
        return Answer(GOOD, delay_s=30 if order == ["ours"] else 0)

    with StandInModel(play=play) as server:
        ours, other = (
            ModelServer(Connection(endpoint=server.url, model="m"), 30, lambda: None) for _ in "12"
        )
        game = threading.Thread(target=other.ask, args=("other", Sampling(), 60))
        game.start()
        eventually(lambda: server.requests)
        releasing = threading.Thread(
            target=lambda: eventually(lambda: ours.faults) and (release.wait(0.3) or release.set())
        )
        releasing.start()
        assert ours.ask("ours", Sampling(), 1.5).text == GOOD
        game.join()
    assert order == ["ours", "other", "ours"]


def test_the_key_is_sent_and_never_kept(monkeypatch):
    monkeypatch.setenv("MY_KEY", KEY)
    script = (
        f"Your key is {KEY}\0\ud800",
        Answer(f"Bad key {KEY}", status=400),
        Answer(KEY[:12], status=401),
    )
    with client_of(*script, key_variable="MY_KEY") as (server, _, ask):
        assert ask().text == "Your key is [key]\ufffd\ufffd"
        for _ in script[1:]:
            with pytest.raises(PlatformFault) as raised:
                ask()
            assert KEY[:12] not in str(raised.value)
    assert set(server.keys) == {f"Bearer {KEY}"}


@pytest.mark.parametrize(
    "typed", ["http://h:8000", " http://h:8000/v1/ ", "http://h:8000/v1/chat/completions"]
)
def test_an_endpoint_may_be_typed_in_any_usual_form(typed):
    assert check_endpoint(typed) == "http://h:8000/v1"


@pytest.mark.parametrize(
    "typed", ["h:8000", "http://h:port", f"http://me:{KEY}@h/", f"http://h/v1?key={KEY}"]
)
def test_a_bad_endpoint_is_refused_without_being_quoted(typed):
    with pytest.raises(InputError) as raised:
        check_endpoint(typed)
    assert KEY not in str(raised.value)


def test_each_side_may_have_its_own_endpoint():
    sides = connections(["http://a", "http://b"], ["m"])
    assert [(each.endpoint, each.model) for each in sides] == [("http://a/v1", "m"), ("http://b/v1", "m")]


def test_the_openai_key_goes_to_another_host_only_when_it_is_named(monkeypatch):
    monkeypatch.delenv("TILTYARD_API_KEY", raising=False)
    monkeypatch.setenv("OPENAI_API_KEY", "sk-for-another-program")
    endpoints = ["https://api.openai.com/v1", "http://localhost:8000", "https://rival.example/v1"]
    unnamed = [each.key_variable for each in connections(endpoints, ["m"])]
    assert unnamed == ["OPENAI_API_KEY", "OPENAI_API_KEY", None]
    assert connections(endpoints, ["m"], ["OPENAI_API_KEY"])[2].key_variable == "OPENAI_API_KEY"


class ReasoningModel(StandInModel):
    """Answers as OpenAI's chat completions API does for its o-series and GPT-5 models."""

    def answer(self, body):
        if "max_tokens" in body:
            self.requests.append(body)
            said = "Unsupported parameter: 'max_tokens' is not supported with this model. "
            return Answer(said + "Use 'max_completion_tokens' instead.", 400)
        if "temperature" in body:
            return Answer("Unsupported value: 'temperature' does not support 0 with this model.", 400)
        if body["max_completion_tokens"] < 16:
            said = "Could not finish the message because max_tokens or model output limit was reached."
            return Answer(said, 400)
        return super().answer(body)


def test_a_reasoning_model_gets_its_limit_under_the_name_that_it_asks_for():
    with ReasoningModel(GOOD, GOOD, Answer(delay_s=3)) as server:
        client = ModelServer(Connection(endpoint=server.url, model="o3"), 30, lambda: None)
        assert [client.ask("Hi", Sampling(), 30).text for _ in range(2)] == [GOOD, GOOD]
        assert [body.get("max_completion_tokens") for body in server.requests] == [None, 500, 500]
        # The one-token probe's 400 shows that the server is alive, so this delay is the model's.
        assert client.ask("Hi", Sampling(), 0.2, alone=True) is None
        assert client.ask("Hi", Sampling(max_tokens=5), 30).cut_off and client.faults == 0
        with pytest.raises(PlatformFault, match="Leave temperature unset"):
            client.ask("Hi", Sampling(temperature=0), 30)


@pytest.mark.parametrize("on_a_choice", [False, True])
@pytest.mark.parametrize(
    ("code", "said", "raised", "shown"),
    [
        (502, "The model is down", PlatformFault, "kept failing.*502.*The model is down"),
        ("server_error", "It broke", PlatformFault, "kept failing.*It broke"),
        (402, "Too few credits", PlatformFault, "Too few credits.*Add credit"),
        (403, "Flagged by moderation", PlatformFault, "Flagged by moderation"),
        (400, "The maximum context length is 8192", OverContext, "8192"),
    ],
)
def test_an_error_inside_a_200_is_an_error(on_a_choice, code, said, raised, shown):
    """OpenRouter's "Errors and Debugging" page gives this shape."""
    error = {"error": {"code": code, "message": "Provider returned error", "metadata": {"raw": said}}}
    body = (
        {"choices": [{"message": {"content": ""}, "finish_reason": None} | error]} if on_a_choice else error
    )
    with (
        client_of(*[Answer(raw=json.dumps(body).encode())] * 6) as (_, _, ask),
        pytest.raises(raised, match=shown),
    ):
        ask()


def test_a_game_lost_to_replies_that_were_cut_off_names_max_tokens(sandboxed):
    with StandInModel(*[Answer("Let me think", finish_reason="length")] * 4) as server:
        record, _ = first_move(sandboxed, server)
    assert "4 cut off by max_tokens (500)" in record.reason
