import pytest
from django.test import Client

from tests.browser import chromium, open_tab
from tests.league.hub.conftest import hub  # noqa: F401


@pytest.fixture(scope="module")
def browser(django_db_setup):
    # Playwright keeps an event loop running on this thread, which Django takes for async code.
    with pytest.MonkeyPatch.context() as patch, chromium() as launched:
        patch.setenv("DJANGO_ALLOW_ASYNC_UNSAFE", "1")
        yield launched


@pytest.fixture
def phone(browser, live_server):
    """A narrow tab on this process's own site. `phone.sign_in(user)` needs no password."""
    with open_tab(browser, base_url=live_server.url, viewport={"width": 390, "height": 500}) as tab:

        def sign_in(user):
            client = Client()
            client.force_login(user)
            session = client.cookies["sessionid"].value
            tab.context.add_cookies([{"name": "sessionid", "value": session, "url": live_server.url}])

        tab.sign_in = sign_in
        yield tab
