"""Users' Markdown as safe HTML."""

from functools import lru_cache

import nh3
from django.utils.safestring import SafeString, mark_safe
from markdown_it import MarkdownIt

_parser = MarkdownIt("commonmark", {"html": False, "breaks": True}).enable(["table", "strikethrough"])
# An image would tell its host who reads the page.
# A long link reference, used often, would make megabytes of a short post.
_parser.disable(["image", "reference"])
_cleaner = nh3.Cleaner(
    tags={
        "a", "blockquote", "br", "code", "em", "h1", "h2", "h3", "h4", "h5", "h6", "hr", "li", "ol", "p",
        "pre", "s", "strong", "table", "tbody", "td", "th", "thead", "tr", "ul",
    },
    attributes={"a": {"href", "title"}, "ol": {"start"}},
    url_schemes={"http", "https", "mailto"},
    link_rel="nofollow noopener noreferrer ugc",
)  # fmt: skip


@lru_cache(maxsize=256)
def to_html(text: str) -> SafeString:
    """The parser escapes raw HTML, and the cleaner is a second line behind it."""
    return mark_safe(_cleaner.clean(_parser.render(text)))
