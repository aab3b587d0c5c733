import pytest

from tests.league.factories import make_user


@pytest.fixture
def organiser(db):
    return make_user("arbiter", organiser=True)
