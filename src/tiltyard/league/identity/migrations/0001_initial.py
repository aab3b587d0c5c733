from django.db import migrations, models


class Migration(migrations.Migration):
    """Takes over the table that `operations` made."""

    dependencies = [("operations", "0002_hand_over_site")]

    operations = [
        migrations.SeparateDatabaseAndState(
            state_operations=[
                migrations.CreateModel(
                    name="Site",
                    fields=[
                        (
                            "id",
                            models.BigAutoField(
                                auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                            ),
                        ),
                        ("identity", models.CharField(max_length=32)),
                        ("took_storage_at", models.DateTimeField()),
                        ("rules", models.JSONField(default=dict)),
                    ],
                    options={"db_table": "operations_site"},
                )
            ]
        )
    ]
