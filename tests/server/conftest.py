import pytest
from playwright.sync_api import expect
from servers import running

PATIENCE = 120_000
expect.set_options(timeout=PATIENCE)


@pytest.fixture(scope="session")
def address(tmp_path_factory):
    with running(tmp_path_factory.mktemp("app") / "data") as (_, address):
        yield address


@pytest.fixture
def page(browser, address):
    """It may ask nothing of any other site, and throw no error."""
    page, asked, errors = browser.new_page(base_url=address, viewport={"width": 1400, "height": 900}), [], []
    page.set_default_timeout(PATIENCE)
    page.on("request", lambda request: asked.append(request.url))
    page.on("pageerror", lambda error: errors.append(error))
    yield page
    page.close()
    assert ([url for url in asked if not url.startswith((address, "data:"))], errors) == ([], [])
