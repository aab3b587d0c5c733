import django.db.models.deletion
from django.db import migrations, models
from django.db.migrations.state import StateApps


def unrate_guests(apps: StateApps, schema_editor: object) -> None:
    apps.get_model("lobby", "Standing").objects.filter(entry__entrant__user__is_guest=True).update(
        rated=False
    )


class Migration(migrations.Migration):
    dependencies = [
        ("entries", "0001_initial"),
        ("lobby", "0002_counted_game"),
    ]

    operations = [
        migrations.AddField(
            model_name="standing",
            name="rated",
            field=models.BooleanField(default=True),
        ),
        migrations.AlterField(
            model_name="standing",
            name="entry",
            field=models.ForeignKey(
                on_delete=django.db.models.deletion.CASCADE, related_name="standings", to="entries.entry"
            ),
        ),
        migrations.RunPython(unrate_guests, migrations.RunPython.noop),
    ]
