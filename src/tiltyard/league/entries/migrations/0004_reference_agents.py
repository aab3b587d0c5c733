from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("entries", "0003_private_competitions"),
    ]

    operations = [
        migrations.AlterField(
            model_name="entrant",
            name="kind",
            field=models.CharField(
                choices=[
                    ("person", "Person"),
                    ("team", "Team"),
                    ("house", "House"),
                    ("reference", "Reference"),
                ],
                default="person",
                max_length=10,
            ),
        ),
    ]
