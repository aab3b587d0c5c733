"""Options that say where a `.jinja` template's model is served."""

from typing import Annotated

import typer

Endpoints = Annotated[
    list[str] | None,
    typer.Option(
        "--endpoint", metavar="URL", help="A template's OpenAI-compatible server. Twice: one a side."
    ),
]
Models = Annotated[
    list[str] | None,
    typer.Option("--model", metavar="NAME", help="The model's name on that server. Twice: one a side."),
]
KeyVariables = Annotated[
    list[str] | None,
    typer.Option(
        "--api-key-env",
        metavar="VARIABLE",
        help="The variable that holds the key. Default: TILTYARD_API_KEY.",
    ),
]
