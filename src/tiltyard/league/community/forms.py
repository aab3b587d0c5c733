from typing import Any

from django import forms

from tiltyard.faults import InputError
from tiltyard.files import printable
from tiltyard.league.community.markdown import render
from tiltyard.league.community.models import LONGEST_ARTICLE, LONGEST_POST, LONGEST_TITLE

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
        text: str = super().clean(value)
        try:
            render(text)
        except InputError as error:
            raise forms.ValidationError(str(error)) from None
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
