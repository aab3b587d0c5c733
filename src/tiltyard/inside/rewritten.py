"""Imports some of the agent's files from other text, in which parameters are changed."""

from __future__ import annotations

import os
from importlib.machinery import SourceFileLoader

TYPE_CHECKING = False
if TYPE_CHECKING:
    from types import CodeType


def install(folder: str, texts: dict[str, str]) -> None:
    """In the loader itself, so that it holds however a file comes to be imported."""
    by_path = {_identity(f"{folder}/{name}"): text for name, text in texts.items()}
    usual = SourceFileLoader.get_code

    def get_code(loader: SourceFileLoader, fullname: str) -> CodeType | None:
        text = by_path.get(_identity(loader.path))
        return (
            usual(loader, fullname) if text is None else compile(text, loader.path, "exec", dont_inherit=True)
        )

    SourceFileLoader.get_code = get_code  # type: ignore[method-assign, assignment]


def _identity(path: str) -> str:
    return os.path.normcase(os.path.realpath(path))
