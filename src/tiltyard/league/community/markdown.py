"""Users' Markdown as safe HTML, within a limit on the work."""

from functools import lru_cache

import nh3
from django.utils.html import format_html
from django.utils.safestring import SafeString, mark_safe
from markdown_it import MarkdownIt
from markdown_it.rules_block import StateBlock
from markdown_it.rules_inline import StateInline

from tiltyard.faults import InputError

# Ordinary writing takes a step for every few characters, and tangled brackets twenty for each.
_LEAST_STEPS = 30_000
_TOO_LARGE = "That is too large once formatted. Use a smaller table, fewer brackets, or a code block."


def _take_step(state: StateBlock | StateInline, *_: object) -> bool:
    """A rule that matches nothing. A table is filled out to its header's width, so its cells count too."""
    state.env["steps"] -= 1
    if state.env["steps"] < len(state.tokens):
        raise InputError(_TOO_LARGE)
    return False


_parser = MarkdownIt("commonmark", {"html": False, "breaks": True}).enable(["table", "strikethrough"])
# An image would tell its host who reads the page.
# A long link reference, used often, would make megabytes of a short post.
_parser.disable(["image", "reference"])
_parser.inline.ruler.before("text", "step", _take_step)
# A table asks the rules that may end a block quote before each of its rows.
_parser.block.ruler.before("table", "step", _take_step, {"alt": ["blockquote"]})
_cleaner = nh3.Cleaner(
    tags={
        "a", "blockquote", "br", "code", "em", "h1", "h2", "h3", "h4", "h5", "h6", "hr", "li", "ol", "p",
        "pre", "s", "strong", "table", "tbody", "td", "th", "thead", "tr", "ul",
    },
    attributes={"a": {"href", "title"}, "ol": {"start"}},
    url_schemes={"http", "https", "mailto"},
    link_rel="nofollow noopener noreferrer ugc",
)  # fmt: skip


def render(text: str) -> SafeString:
    """Raises InputError. The parser escapes raw HTML, and the cleaner is a second line behind it."""
    return mark_safe(_cleaner.clean(_parser.render(text, {"steps": max(_LEAST_STEPS, len(text))})))


def render_or_quote(text: str) -> SafeString:
    """What is over the limit is shown as it was typed."""
    try:
        return render(text)
    except InputError:
        return format_html("<pre>{}</pre>", text)


@lru_cache(maxsize=256)
def to_html(text: str) -> SafeString:
    """For text that has no row to keep its HTML in, such as a competition's overview."""
    return render_or_quote(text)
