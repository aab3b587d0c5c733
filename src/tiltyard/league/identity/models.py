from django.db import models


class Site(models.Model):
    """The one row that says which site this database is."""

    # Storage holds the same one, in a file.
    identity = models.CharField(max_length=32)
    took_storage_at = models.DateTimeField()
    # The rule sets that the web process last started with, by the name of their setting.
    rules = models.JSONField(default=dict)

    class Meta:
        db_table = "operations_site"

    def __str__(self) -> str:
        return self.identity
