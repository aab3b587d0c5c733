"""`tiltyard check`: what the competition would check, on this machine."""

from dataclasses import asdict
from pathlib import Path
from typing import Annotated, Any

import typer

from tiltyard.arena.check import CheckReport
from tiltyard.arena.model_trial import check_model_agent
from tiltyard.cli import model_options, options
from tiltyard.cli.app import EXIT_REFUSED
from tiltyard.cli.downloads import show_download
from tiltyard.cli.match import flags as shared
from tiltyard.cli.pages import lab_files
from tiltyard.cli.playing import open_pool, open_supervisor
from tiltyard.cli.terminal import keep_stdout_for_json, notify, print_json, say
from tiltyard.games import open_game
from tiltyard.intake.agent import Problem
from tiltyard.intake.llm import agents as llm
from tiltyard.players.base import Seat
from tiltyard.workbench.agents import Conditions, load_agents
from tiltyard.workbench.checking import check_at_home
from tiltyard.workbench.match.files import MatchFiles
from tiltyard.workbench.profiling import Profiles


def command(
    reference: Annotated[str, typer.Argument(metavar="AGENT", help="A folder, zip, hf:REPO or template.")],
    rules: options.Rules = None,
    overrides: options.Overrides = None,
    game: options.GameName = "chess",
    clock: options.Clock = None,
    profile: shared.Profile = False,
    page: shared.ProfilePage = Path("profile.html"),
    jsonl: shared.Jsonl = None,
    pgn: shared.Pgn = None,
    as_json: options.Json = False,
    data: options.Data = None,
    sandbox: options.SandboxName = None,
    cluster: options.Cluster = None,
    endpoints: model_options.Endpoints = None,
    models: model_options.Models = None,
    key_variables: model_options.KeyVariables = None,
) -> None:
    """Check an agent as its competition would."""
    keep_stdout_for_json(as_json)
    chosen = open_game(game)
    if pgn:
        chosen.require_fens("PGN")
    files = lab_files(jsonl, pgn, False, page) if profile else MatchFiles(jsonl, pgn)
    served = llm.connections(endpoints, models, key_variables)
    # A template can be checked without a server.
    subject = llm.llm_agent(Path(reference), None) if llm.is_template(reference) and not served else reference
    conditions = Conditions(
        rules=rules, overrides=overrides or (), clock=clock or None, data=data, connections=served
    )
    (agent,), rule_set = load_agents([subject], chosen, conditions, files.own_files(), show_download)
    say(f"Checking {agent.name}: {agent.contract} contract, {chosen.name}, {rule_set.name} rules", "bold")
    with files.claimed():
        if agent.terms.check == "model":
            with open_supervisor(sandbox) as supervisor:
                report = check_model_agent(supervisor, agent, rule_set)
        else:
            with open_pool(sandbox, cluster) as pool:
                report = check_at_home(pool, Seat(agent, rule_set, profile=profile), chosen.key, show_step)
        files.begin_afresh(notify)
        for record in report.games:
            files.write(record)
    profiles = Profiles(report.games if profile else ())
    if profile:
        from tiltyard.cli.match.profiles import show_profiles

        show_profiles(profiles, page)
    show_report(report)
    if as_json:
        print_json(describe_report(report) | {"profiles": list(map(asdict, profiles.summaries()))})
    if not report.passed:
        raise typer.Exit(EXIT_REFUSED)


def show_step(step: str) -> None:
    say(f"  {step}", "dim")


def describe_report(report: CheckReport) -> dict[str, Any]:
    return {
        "passed": report.passed,
        "problems": [problem.model_dump() for problem in report.problems],
        "warnings": [warning.model_dump() for warning in report.warnings],
        "measures": [asdict(measure) for measure in report.measures],
        "log": report.log,
    }


def show_report(report: CheckReport) -> None:
    if report.log.strip():
        say("\nOutput", "bold")
        say(report.log.rstrip())
    if report.measures:
        say()
    for measure in report.measures:
        say(f"{measure.name:<14}{measure}")
    for warning in report.warnings:
        _show_problem("Warning", warning, "yellow")
    for problem in report.problems:
        _show_problem("Problem", problem, "red")
    say("\nPassed." if report.passed else "\nFailed.", "bold green" if report.passed else "bold red")


def _show_problem(label: str, problem: Problem, style: str) -> None:
    say(f"\n{label}: {problem.text}", style)
    if problem.fix:
        say(f"  Fix: {problem.fix}")
