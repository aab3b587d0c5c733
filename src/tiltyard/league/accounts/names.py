"""What may be a username or an agent's name."""

import re
import unicodedata

import pycountry
from django.core.exceptions import ValidationError
from django.core.validators import RegexValidator

NAME_LENGTH = 30
_RESERVED_PREFIXES = ("house", "deleted", "guest")

USERNAME_VALIDATORS = [
    RegexValidator(
        rf"\A[A-Za-z0-9][A-Za-z0-9_-]{{1,{NAME_LENGTH - 1}}}\Z",
        f"Use 2 to {NAME_LENGTH} letters, digits, hyphens and underscores, starting with a letter or digit.",
    )
]


def clean_display_name(text: str) -> str:
    """One visible line in any script, which cannot pass for a name that the site gives out."""
    name = " ".join(unicodedata.normalize("NFKC", text).split())
    if not 2 <= len(name) <= NAME_LENGTH:
        raise ValidationError(f"Use 2 to {NAME_LENGTH} characters.")
    if any(unicodedata.category(character).startswith("C") for character in name):
        raise ValidationError("Remove the invisible or control characters.")
    if not name[0].isalnum():
        raise ValidationError("Start with a letter or a digit.")
    _refuse_reserved(name, ("shiri",) if name.casefold() == "shiri" else _RESERVED_PREFIXES)
    return name


def clean_username(name: str) -> str:
    """For a full account. A guest's begins with `guest-`."""
    _refuse_reserved(name, ("guest",))
    return name


def _refuse_reserved(name: str, words: tuple[str, ...]) -> None:
    first_word = re.split(r"[\W_]", name.casefold())[0]
    if first_word in words:
        raise ValidationError(f"Names that start with “{first_word}” are the site's own. Choose another.")


def country_choices() -> list[tuple[str, str]]:
    named = {
        country.alpha_2: getattr(country, "common_name", country.name) for country in pycountry.countries
    }
    # Kosovo's code is in wide use, though ISO has not assigned it.
    return sorted((named | {"XK": "Kosovo"}).items(), key=lambda pair: unicodedata.normalize("NFD", pair[1]))
