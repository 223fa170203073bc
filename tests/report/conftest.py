import shutil

import pytest
from playwright.sync_api import sync_playwright

from ifalcon.report import write_report


@pytest.fixture(scope="module")
def browser():
    if not (path := shutil.which("chromium")):
        pytest.skip("chromium is not on PATH")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=path)


@pytest.fixture
def visit(browser, tmp_path):
    """Open the report of some events offline. It may log nothing, and ask for nothing else."""
    page, complaints, requests = browser.new_page(offline=True), [], []
    page.on("pageerror", complaints.append)
    page.on("console", complaints.append)
    page.on("request", lambda request: requests.append(request.url))
    path = tmp_path / "report.html"

    def visit(events, library=None):
        write_report(events, path, library)
        page.goto(path.as_uri())
        return page

    yield visit
    page.close()
    assert complaints == []
    assert set(requests) == {path.as_uri()}
