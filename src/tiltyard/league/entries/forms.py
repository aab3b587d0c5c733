from typing import Any

from django import forms

from tiltyard.files import format_size


class UploadForm(forms.Form):
    file = forms.FileField(
        label="Your agent, as a zip",
        error_messages={
            "required": "Choose a zip file to upload.",
            "empty": "That file is empty. Zip your agent's files, and upload that.",
        },
    )

    def __init__(self, limit_bytes: int, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        field, limit = self.fields["file"], format_size(limit_bytes)
        field.help_text = f"Up to {limit}. Only you and the organisers can read it."
        field.widget.attrs |= {
            "accept": ".zip,application/zip",
            "data-limit": limit_bytes,
            "data-limit-text": limit,
        }
