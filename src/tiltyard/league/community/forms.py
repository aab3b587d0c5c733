from typing import Any

from django import forms

from tiltyard.files import printable
from tiltyard.league.community.markdown import to_html
from tiltyard.league.community.models import LONGEST_ARTICLE, LONGEST_POST, LONGEST_TITLE

_MOST_GROWTH = 5
_MARKDOWN_HELP = (
    "Markdown works: **bold**, `code`, [a link](https://…), lists, tables, and ``` around a block of code."
)


class TitleField(forms.CharField):
    def __init__(self) -> None:
        super().__init__(max_length=LONGEST_TITLE, error_messages={"required": "Give it a title."})

    def to_python(self, value: Any) -> str:
        return " ".join(printable(super().to_python(value) or "").split())


class MarkdownField(forms.CharField):
    def __init__(self, label: str, max_length: int, rows: int) -> None:
        super().__init__(
            label=label,
            max_length=max_length,
            strip=False,
            help_text=_MARKDOWN_HELP,
            widget=forms.Textarea({"rows": rows}),
            error_messages={"required": "Write something first."},
        )

    def to_python(self, value: Any) -> str:
        """Keeps the first line's indentation, which makes it code."""
        return printable(super().to_python(value) or "").rstrip().lstrip("\n")

    def clean(self, value: Any) -> str:
        """A table is filled out to its header's width, so a little text can make a huge page."""
        text: str = super().clean(value)
        if len(to_html(text)) > _MOST_GROWTH * (self.max_length or 0):
            raise forms.ValidationError(
                "That is too large once formatted. Use a smaller table, or a code block."
            )
        return text


class PostForm(forms.Form):
    body = MarkdownField("Message", LONGEST_POST, rows=7)


class TopicForm(PostForm):
    title = TitleField()
    field_order = ["title"]


class ArticleForm(forms.Form):
    title = TitleField()
    body = MarkdownField("Text", LONGEST_ARTICLE, rows=18)
    published = forms.BooleanField(required=False, label="Published: everyone can read it")
