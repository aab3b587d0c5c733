from django.db import migrations


class Migration(migrations.Migration):
    """The table stays as it is. The `identity` app describes it from here on."""

    dependencies = [("operations", "0001_initial")]

    operations = [migrations.SeparateDatabaseAndState(state_operations=[migrations.DeleteModel("Site")])]
