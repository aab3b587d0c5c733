import threading
import time

import pytest
from django.db import connection

from tests.league.events.running import SWISS, Run
from tests.league.factories import make_user
from tiltyard.league.entries.models import Version
from tiltyard.league.entries.versions import record_check


@pytest.mark.django_db(transaction=True)
def test_a_check_that_ends_while_a_round_begins_does_not_deadlock():
    run = Run(make_user(organiser=True), SWISS)
    run.enter(2)
    version, locked = run.upload(run.users[0], status=None), threading.Event()

    def no_problems_slowly():
        """It is read once the entry is locked."""
        locked.set()
        time.sleep(2)
        yield from ()

    def finish():
        try:
            record_check(version, Version.Status.PASSED, problems=no_problems_slowly())
        finally:
            connection.close()

    checker = threading.Thread(target=finish)
    checker.start()
    assert locked.wait(30)
    try:
        run.begin()
    finally:
        checker.join()
    assert Version.objects.get(pk=version.pk).status == "passed"
