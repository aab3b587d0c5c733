from typing import Any

from django.db import migrations, models

from tiltyard.league.community.markdown import render_or_quote


def render_stored(apps: Any, schema_editor: Any) -> None:
    for name in ("Post", "Article"):
        rows = apps.get_model("community", name).objects
        for pk in list(rows.values_list("pk", flat=True)):
            rows.filter(pk=pk).update(rendered=render_or_quote(rows.get(pk=pk).body))


class Migration(migrations.Migration):
    dependencies = [("community", "0002_first_categories")]

    operations = [
        migrations.AddField("article", "rendered", models.TextField(blank=True, editable=False)),
        migrations.AddField("post", "rendered", models.TextField(blank=True, editable=False)),
        migrations.RunPython(render_stored, migrations.RunPython.noop),
    ]
