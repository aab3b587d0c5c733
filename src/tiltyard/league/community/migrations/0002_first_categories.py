from django.apps.registry import Apps
from django.db import migrations

CATEGORIES = [
    ("general", "General", "Anything about the league."),
    ("agents", "Building agents", "Search, evaluation, training, and getting through the check."),
    ("games", "Games and competitions", "Games worth a second look, and what is coming up."),
    ("feedback", "Site feedback", "Faults and wishes."),
]


def add_categories(apps: Apps, _: object) -> None:
    category = apps.get_model("community", "Category")
    for position, (slug, name, description) in enumerate(CATEGORIES):
        category.objects.create(slug=slug, name=name, description=description, position=position)


class Migration(migrations.Migration):
    dependencies = [("community", "0001_initial")]
    operations = [migrations.RunPython(add_categories, migrations.RunPython.noop)]
