"""Makes `{{ form }}` and `{{ form.field.as_field_group }}` follow the design."""

from django.forms.renderers import TemplatesSetting


class Renderer(TemplatesSetting):
    form_template_name = "design/form.html"
    field_template_name = "design/field.html"
