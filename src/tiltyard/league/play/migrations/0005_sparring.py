from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("play", "0004_unwatched_games"),
    ]

    operations = [
        migrations.AlterField(
            model_name="game",
            name="kind",
            field=models.CharField(
                choices=[
                    ("lobby", "Lobby"),
                    ("house", "House"),
                    ("tournament", "Tournament"),
                    ("evaluation", "Evaluation"),
                    ("practice", "Practice"),
                    ("sparring", "Sparring"),
                ],
                max_length=12,
            ),
        ),
    ]
