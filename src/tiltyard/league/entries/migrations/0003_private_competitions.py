from django.conf import settings
from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("entries", "0002_any_game"),
        migrations.swappable_dependency(settings.AUTH_USER_MODEL),
    ]

    operations = [
        migrations.AddField(
            model_name="competition",
            name="is_private",
            field=models.BooleanField(db_default=False, default=False),
        ),
        migrations.AddField(
            model_name="competition",
            name="organisers",
            field=models.ManyToManyField(
                blank=True, related_name="competitions_organised", to=settings.AUTH_USER_MODEL
            ),
        ),
    ]
