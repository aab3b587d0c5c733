"""requirements.txt: names, extras and version specifiers, and nothing that says where to get them."""

import re

from tiltyard.faults import RefusedError
from tiltyard.files import KB

FILE_NAME = "requirements.txt"
SIZE_LIMIT = 64 * KB
_COUNT_LIMIT = 200
_LINE_LIMIT = 300
# Installers take such a name for a local file.
_ARCHIVE = re.compile(r"\.(whl|zip|egg|tar|tgz|tbz|txz|tlz|gz|bz2|xz|lz|lzma|zst)$", re.IGNORECASE)


def parse_requirements(text: str) -> tuple[str, ...]:
    """Each line in its normal form, which is safe as an installer's argument."""
    requirements = []
    for number, written in enumerate(text.split("\n"), start=1):
        line = re.split(r"(?:^|\s)#", written, maxsplit=1)[0].replace("\ufeff", "").strip()
        if not line:
            continue
        try:
            requirements.append(_parse_line(line))
        except ValueError as error:
            raise RefusedError(
                f"{FILE_NAME}, line {number}: {line[:80]!r} {error}. "
                "Write only a package's name and version, such as scipy==1.14.1."
            ) from None
    if len(requirements) > _COUNT_LIMIT:
        raise RefusedError(
            f"{FILE_NAME} names more than {_COUNT_LIMIT} packages. Keep those that you import."
        )
    return tuple(dict.fromkeys(requirements))


def _parse_line(line: str) -> str:
    line = " ".join(line.split())
    if len(line) > _LINE_LIMIT:
        raise ValueError("is too long")
    if re.search(r"(?:^| )-", line):
        raise ValueError("has an installer option")
    if "://" in line or "@" in line:
        raise ValueError("is a URL")
    if ";" in line:
        raise ValueError("has an environment marker")
    if line.startswith((".", "~")) or "/" in line or "\\" in line:
        raise ValueError("is a path")
    from packaging.requirements import InvalidRequirement, Requirement  # Slow to import.

    try:
        requirement = Requirement(line)
    except InvalidRequirement:
        raise ValueError("is not a requirement") from None
    if _ARCHIVE.search(requirement.name) or _ARCHIVE.search(str(requirement)):
        raise ValueError("is a local file")
    if not re.fullmatch(r"[\w.,*+!<>=~\[\]-]+", str(requirement), re.ASCII):
        raise ValueError("is not a requirement")
    return str(requirement)
