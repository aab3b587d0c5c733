"""How the hot paths are compiled, and where the machine code is kept."""

import hashlib
import os
from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeVar, cast

import numba
from numba.core import caching, config

Function = TypeVar("Function", bound=Callable[..., Any])

_PACKAGE = Path(__file__).parent
_SOURCES = hashlib.sha256(b"".join(path.read_bytes() for path in sorted(_PACKAGE.glob("*.py")))).digest()

# Compiled code allocates nothing, so it can do without numba's atomic reference counts.
OPTIONS: dict[str, Any] = {"_nrt": False, "error_model": "numpy", "fastmath": {"reassoc", "contract", "nsz"}}


class PackageLocator(caching.InTreeCacheLocator):
    """numba's own locators miss a change to a callee in another file, and refuse a read-only cache."""

    def get_source_stamp(self) -> bytes:
        return _SOURCES

    def get_cache_path(self) -> str:
        return os.environ.get("NUMBA_CACHE_DIR") or str(_PACKAGE / "__pycache__")

    @classmethod
    def from_function(cls, py_func: Any, py_file: str) -> "PackageLocator":
        return cast(Any, cls)(py_func, py_file)  # type: ignore[no-any-return]


def _njit(function: Function, **options: object) -> Function:
    return cast(Function, cast(Any, numba).njit(function, **OPTIONS, **options))


def compiled(function: Function) -> Function:
    """For a function that only compiled code calls."""
    return _njit(function, no_cpython_wrapper=True, no_cfunc_wrapper=True)


def inlined(function: Function) -> Function:
    """For a small one in an inner loop, where passing a board or a store would cost more than the work."""
    return _njit(function, no_cpython_wrapper=True, no_cfunc_wrapper=True, forceinline=True)


def spliced(function: Function) -> Function:
    """For one that returns part of an array, which a real call cannot do without reference counts."""
    return _njit(function, inline="always")


def exported(function: Function) -> Function:
    """For a function that Python calls. It is cached with all that it calls, and releases the GIL."""
    settings = cast(Any, config)
    usual, settings.CACHE_LOCATOR_CLASSES = settings.CACHE_LOCATOR_CLASSES, f"{__name__}.PackageLocator"
    try:
        return _njit(function, cache=True, nogil=True)
    finally:
        settings.CACHE_LOCATOR_CLASSES = usual
