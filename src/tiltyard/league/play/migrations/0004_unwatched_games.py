from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("play", "0003_any_game"),
    ]

    operations = [
        migrations.AddField(
            model_name="attempt",
            name="checkpoint",
            field=models.JSONField(blank=True, null=True),
        ),
        migrations.AddField(
            model_name="game",
            name="is_behind",
            field=models.BooleanField(db_default=False, default=False),
        ),
        migrations.AddField(
            model_name="game",
            name="watched_until",
            field=models.DateTimeField(blank=True, null=True),
        ),
    ]
