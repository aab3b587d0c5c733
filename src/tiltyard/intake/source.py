"""What an agent's source says, read without running or compiling it.

Agents may use syntax that is newer than the host's Python, and compiling a stranger's source can
exhaust the host. So this works on the text, and its findings are hints: the sandbox has the last word.
"""

import re
import sys
from collections.abc import Collection, Iterable, Mapping
from pathlib import Path
from typing import NamedTuple

from tiltyard.files import MB
from tiltyard.intake.agent import Problem
from tiltyard.intake.encodings import decode_source

HEAVY_LIBRARIES = ("numba", "onnxruntime", "torch")
PROVIDED = frozenset({"chess", "numpy", *HEAVY_LIBRARIES})
FILE_SCAN_BYTES = 2 * MB
TOTAL_SCAN_BYTES = 16 * MB
_IMPORTS_KEPT = 200

# Every branch may end at the end of its line or of the text, so none ever backtracks.
COMMENT_OR_STRING = re.compile(
    r"#[^\n]*+"
    r"|(?P<long>\"\"\"|''')(?:[^\\\"']++|\\.?|(?!(?P=long))[\"'])*+(?:(?P=long)|\Z)"
    r"|(?P<quote>[\"'])(?P<text>(?:[^\\\n\"']++|\\.?|(?!(?P=quote))[\"'])*+)(?P=quote)?",
    re.DOTALL,
)
_IMPORT = re.compile(
    r"(?:^|[;:])[ \t]*+(?:from[ \t]++(?P<origin>[\w.]++)[ \t]*+)?import\b[ \t]*+"
    r"(?P<names>\([\w\s,]*+|[^\n;]*+)",
    re.MULTILINE,
)


class Source(NamedTuple):
    # Without comments and strings, and with continued lines joined.
    code: str
    # The one-line string literals, as written.
    strings: tuple[str, ...]

    @staticmethod
    def parse(raw: bytes) -> "Source":
        strings = []

        def blank(found: re.Match[str]) -> str:
            if found["text"]:
                strings.append(found["text"])
            return " "

        code = COMMENT_OR_STRING.sub(blank, decode_source(raw)[0])
        return Source(code.replace("\\\n", " "), tuple(strings))

    def imports(self) -> set[str]:
        """The top-level modules of its absolute imports."""
        modules = set()
        for found in _IMPORT.finditer(self.code):
            for dotted in [found["origin"]] if found["origin"] else found["names"].split(","):
                modules.add(re.split(r"[.\s]", dotted.strip(), maxsplit=1)[0])
        return {module for module in modules if module.isidentifier()}

    def imported_words(self) -> set[str]:
        return {word for found in _IMPORT.finditer(self.code) for word in re.findall(r"\w+|\*", found[0])}

    def path_words(self) -> set[str]:
        """Its strings, with each path in its parts."""
        return {part for text in self.strings for part in re.split(r"[/\\]", text)}

    def may_define(self, name: str) -> bool:
        defined = re.search(rf"^[ \t]*+def[ \t]++{name}\b|^{name}\b", self.code, re.MULTILINE)
        return bool(defined or {name, "*"} & self.imported_words())

    def required_parameters(self, function: str) -> int | None:
        """Of a plain top-level function, or None if there is none."""
        found = re.search(rf"^def[ \t]++{function}[ \t]*+\(([^()]*+)\)", self.code, re.MULTILINE)
        if not found:
            return None
        parameters = found[1]
        for _ in range(4):
            parameters = re.sub(r"\[[^\[\]]*+\]", "", parameters)
        return sum(bool(re.match(r"\s*\w", part)) and "=" not in part for part in parameters.split(","))


def read_sources(files: Mapping[str, Path], first: Collection[str]) -> dict[str, Source]:
    sources = {}
    budget = TOTAL_SCAN_BYTES
    for name in sorted(files, key=lambda name: (name not in first, name.count("/"))):
        if name.endswith(".py") and budget > 0:
            with files[name].open("rb") as file:
                raw = file.read(FILE_SCAN_BYTES)
            budget -= len(raw)
            sources[name] = Source.parse(raw)
    return sources


def reachable(sources: Mapping[str, Source], entry_points: Iterable[str]) -> dict[str, Source]:
    """The files that the entry points may import. A training script or a teammate's agent is not one."""
    # By module: the files of that name that are not yet reached, and the folders that each lies in.
    waiting: dict[str, dict[str, set[str]]] = {}
    for name in sources:
        *folders, module = name.removesuffix(".py").removesuffix("/__init__").split("/")
        waiting.setdefault(module, {})[name] = set(folders)
    pending = [name for name in entry_points if name in sources]
    reached: dict[str, Source] = {}
    # A folder is in sight once it is named, as a package or as a path.
    in_sight: set[str] = set()
    found = {*PROVIDED, *sys.stdlib_module_names}
    while pending:
        if (name := pending.pop()) in reached:
            continue
        source = reached[name] = sources[name]
        in_sight |= {*name.split("/")[:-1], *source.imported_words(), *source.path_words()}
        # Strings count, for the sake of importlib.
        named = {word for text in source.path_words() for word in text.split(".")}
        imported = source.imports()
        for module in (source.imported_words() | named) & waiting.keys():
            files = waiting[module]
            near = [file for file, folders in files.items() if folders <= in_sight]
            # One that is nowhere in sight must be on a path that was built at run time.
            taken = near or (list(files) if module in imported and module not in found else [])
            found.update([module] if taken else [])
            for file in taken:
                del files[file]
            pending += taken
    return reached


def mentioned_libraries(sources: Iterable[Source]) -> tuple[str, ...]:
    """Strings count, for the sake of importlib.import_module("torch")."""
    mentioned = set()
    for source in sources:
        mentioned |= source.imports() | {text.partition(".")[0] for text in source.strings}
    return tuple(library for library in HEAVY_LIBRARIES if library in mentioned)


def outside_imports(sources: Iterable[Source], names: Iterable[str]) -> tuple[str, ...]:
    # At any depth, because agents add their own folders to sys.path.
    held = {part for name in names if name.endswith(".py") for part in name.removesuffix(".py").split("/")}
    imported = {module for source in sources for module in source.imports() if len(module) <= 100}
    return tuple(sorted(imported - held))[:_IMPORTS_KEPT]


def shadow_warnings(names: Iterable[str]) -> list[Problem]:
    warnings = []
    for name in names:
        found = re.fullmatch(r"(\w+)(?:/__init__)?\.py", name)
        if found and (found[1] in PROVIDED or found[1] in sys.stdlib_module_names):
            warnings.append(
                Problem(
                    text=f"{name} shadows the module {found[1]}, for your code and for libraries too.",
                    fix="Rename it, unless you mean to replace that module.",
                )
            )
    return warnings
