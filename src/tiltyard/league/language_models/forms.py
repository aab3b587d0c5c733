from typing import Any

from django import forms

from tiltyard.intake.llm.agents import MOST_TOKENS, Sampling


class SubmissionForm(forms.Form):
    repo = forms.CharField(
        label="Model repo",
        max_length=300,
        help_text="owner/name on Hugging Face, or the address of its page.",
    )
    revision = forms.CharField(
        required=False, max_length=200, help_text="A branch, tag or commit. Leave it empty for main."
    )
    # Spaces and line breaks are part of the prompt.
    template = forms.CharField(
        label="Prompt template",
        strip=False,
        widget=forms.Textarea(attrs={"rows": 14, "spellcheck": "false", "class": "code"}),
        help_text="Jinja. It becomes the one user message that the model gets for each move.",
    )
    max_tokens = forms.IntegerField(required=False, min_value=1, max_value=MOST_TOKENS)
    temperature = forms.FloatField(required=False, min_value=0, max_value=2)
    top_p = forms.FloatField(label="Top-p", required=False, min_value=0, max_value=1)

    def arguments(self) -> dict[str, Any]:
        values = dict(self.cleaned_data)
        sampling = {key: values.pop(key) for key in Sampling.model_fields}
        return values | {"sampling": sampling}


class SetAsideForm(forms.Form):
    reason = forms.CharField(max_length=500, help_text="It goes into the competition's public log.")
