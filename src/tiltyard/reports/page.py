"""Self-contained HTML: one file with the site's design inlined, which opens anywhere and fetches nothing."""

import base64
import hashlib
from functools import cache
from pathlib import Path

import jinja2
from markupsafe import Markup

from tiltyard.reports import STATIC
from tiltyard.reports.board import piece_styles

_templates = jinja2.Environment(
    loader=jinja2.FileSystemLoader(Path(__file__).parent / "templates"),
    autoescape=True,
    undefined=jinja2.StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
    auto_reload=False,
)
_templates.policies["json.dumps_kwargs"] = {"separators": (",", ":")}


def render(template: str, **values: object) -> Markup:
    """Fills in a file in templates/. Everything but Markup is escaped."""
    return Markup(_templates.get_template(template).render(values))


def page(title: str, body: Markup) -> str:
    """Its policy lets only our own script run, whatever an agent's output holds."""
    styles = (
        "".join(_read(path.name) for path in sorted((STATIC / "tiltyard").glob("*.css"), key=_order))
        + piece_styles()
    )
    script = _read("viewer.js")
    policy = f"default-src 'none'; img-src data:; style-src '{_hash(styles)}'; script-src '{_hash(script)}'"
    html = render(
        "page.html", title=title, body=body, styles=Markup(styles), script=Markup(script), policy=policy
    )
    return str(html)


def _order(sheet: Path) -> tuple[bool, bool, str]:
    """Later sheets refine the theme and the components."""
    return sheet.stem != "theme", sheet.stem != "components", sheet.name


@cache
def _read(name: str) -> str:
    return (STATIC / "tiltyard" / name).read_text(encoding="utf-8")


def _hash(text: str) -> str:
    return "sha256-" + base64.b64encode(hashlib.sha256(text.encode()).digest()).decode()
