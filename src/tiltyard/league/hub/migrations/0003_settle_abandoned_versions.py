"""A version whose files went before its check can never get a verdict, and would hold its entry up."""

from typing import Any

from django.db import migrations, models


def settle(apps: Any, schema_editor: object) -> None:
    abandoned = apps.get_model("entries", "Version").objects.filter(checked_at=None, pruned_at__isnull=False)
    abandoned.update(status="error", checked_at=models.F("pruned_at"))


class Migration(migrations.Migration):
    dependencies = [("entries", "0001_initial"), ("hub", "0002_unsaved_repos")]

    operations = [migrations.RunPython(settle, migrations.RunPython.noop)]
