from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("language_models", "0002_rulings"),
    ]

    operations = [
        migrations.AddField(
            model_name="submission",
            name="provisional_depth",
            field=models.PositiveSmallIntegerField(default=0),
        ),
        migrations.AddField(
            model_name="submission",
            name="provisional_summary",
            field=models.JSONField(blank=True, default=dict),
        ),
    ]
