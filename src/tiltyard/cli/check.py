"""`tiltyard check`: what the competition would check, on this machine."""

from pathlib import Path
from typing import Annotated

import typer

from tiltyard.arena.check import CheckReport, check_agent
from tiltyard.arena.model_trial import check_model_agent
from tiltyard.cli import model_options, options
from tiltyard.cli.app import EXIT_REFUSED
from tiltyard.cli.downloads import show_download
from tiltyard.cli.playing import open_supervisor
from tiltyard.cli.terminal import say
from tiltyard.games import open_game
from tiltyard.intake import llm
from tiltyard.intake.agent import Problem
from tiltyard.intake.resolve import resolve_agents
from tiltyard.rulesets import shipped_names


def command(
    reference: Annotated[str, typer.Argument(metavar="AGENT", help="A folder, zip, hf:REPO or template.")],
    rules: options.Rules = None,
    overrides: options.Overrides = None,
    game: options.GameName = "chess",
    clock: options.Clock = None,
    data: options.Data = None,
    sandbox: options.SandboxName = None,
    endpoints: model_options.Endpoints = None,
    models: model_options.Models = None,
    key_variables: model_options.KeyVariables = None,
) -> None:
    """Check an agent as its competition would."""
    changes = [*(overrides or []), *([f"clock={clock}"] if clock else [])]
    chosen = open_game(game)
    game = chosen.key
    served = llm.connections(endpoints, models, key_variables)
    # A template can be checked without a server.
    subject = llm.llm_agent(Path(reference), None) if llm.is_template(reference) and not served else reference
    (agent,), rule_set = resolve_agents(
        [subject],
        connections=served,
        game=game,
        rules=rules,
        overrides=changes,
        data=data,
        on_download=show_download,
    )
    say(f"Checking {agent.name}: {agent.contract} contract, {chosen.name}, {rule_set.name} rules", "bold")
    with open_supervisor(sandbox) as supervisor:
        if agent.terms.check == "model":
            report = check_model_agent(supervisor, agent, rule_set)
        else:
            report = check_agent(supervisor, agent, rule_set, game, lambda step: say(f"  {step}", "dim"))
    if not agent.terms.is_published and rule_set.name in shipped_names():
        text = f"The published competition would refuse it: {rule_set.name} took no {agent.terms.plural}."
        report.warnings.append(
            Problem(text=text, fix="Enter it where a competition's `contracts` allow that.")
        )
    show_report(report)
    if not report.passed:
        raise typer.Exit(EXIT_REFUSED)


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
