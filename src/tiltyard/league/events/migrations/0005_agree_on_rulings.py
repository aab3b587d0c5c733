"""Release 0.1.0 left a ruled fixture's game cancelled, and told a withdrawal by its wording alone."""

from django.apps.registry import Apps
from django.db import migrations

POINTS = {"1-0": (1, 0), "1/2-1/2": (0.5, 0.5), "0-1": (0, 1), "*": (None, None)}


def agree(apps: Apps, schema_editor: object) -> None:
    registrations = apps.get_model("events", "Registration").objects
    registrations.filter(status="withdrawn", reason="At their own wish.").update(left_freely=True)
    for fixture in apps.get_model("events", "Fixture").objects.filter(
        progress="done", game__status="cancelled"
    ):
        game = fixture.game
        assert game is not None
        if game.termination == "stopped":
            fixture.faults = max(fixture.faults - 1, 0)
            fixture.save(update_fields=["faults"])
        else:
            game.reason = "This game was forfeited." if fixture.forfeit else "An organiser set this result."
        game.status, game.termination, game.result, game.rated = "finished", "stopped", fixture.result, False
        game.save()
        for colour, points in zip(("white", "black"), POINTS[fixture.result], strict=True):
            game.seats.filter(colour=colour).update(score=points)
        for attempt in game.attempts.filter(number=game.attempt, record__isnull=False):
            attempt.record |= {"termination": "stopped"}
            attempt.save(update_fields=["record"])


class Migration(migrations.Migration):
    dependencies = [("events", "0004_remember_leaving"), ("play", "0002_list_indexes")]
    operations = [migrations.RunPython(agree, migrations.RunPython.noop)]
