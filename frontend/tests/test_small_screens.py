import pytest
from playwright.sync_api import expect

from tests.support.chromium import sign_in
from tests.support.routes import page_addresses

pytestmark = pytest.mark.django_db(transaction=True)


def test_no_page_runs_off_a_phones_screen(page, live_server, world, owner, site):
    owner.is_superuser = True
    owner.save()
    page.set_viewport_size({"width": 375, "height": 700})
    sign_in(page, live_server.url)
    widths = {}
    for address in page_addresses(world):
        answer = site.get(address)
        # The workbench, which has no top bar, is for a keyboard and a large screen.
        if answer.status_code == 200 and not answer.streaming and 'class="topbar"' in answer.text:
            page.goto(live_server.url + address)
            widths[address] = page.evaluate("document.documentElement.scrollWidth")
    assert len(widths) > 25
    assert {address: width for address, width in widths.items() if width > 375} == {}


def test_a_forms_error_is_in_view_wherever_its_field_is(page, live_server, owner):
    page.set_viewport_size({"width": 375, "height": 240})
    sign_in(page, live_server.url)
    page.goto(f"{live_server.url}/account/")
    page.get_by_label("What is it for?").fill(" ")
    page.get_by_role("button", name="Make a token").click()
    expect(page.get_by_role("alert")).to_be_in_viewport()
