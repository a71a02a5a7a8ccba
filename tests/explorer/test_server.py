import pytest
from playwright.sync_api import expect

from explorer.access import is_admitted
from hela.files import bundled
from tests.explorer.driving import QUICK


@pytest.mark.parametrize("client", ["127.0.0.1", "127.8.0.2", "::1", "::ffff:127.0.0.1"])
def test_loopback_is_admitted(client):
    assert is_admitted(client)


@pytest.mark.parametrize("client", ["192.0.2.7", "2001:db8::1", "::ffff:192.0.2.7", "localhost", "", None])
def test_others_are_admitted_only_by_the_operator(client, monkeypatch):
    monkeypatch.setenv("HELA_ALLOW_REMOTE", "0")
    assert not is_admitted(client)
    monkeypatch.setenv("HELA_ALLOW_REMOTE", "1")
    assert is_admitted(client)


@pytest.mark.browser
def test_a_request_from_another_machine_gets_no_session(visit):
    tab = visit(extra_http_headers={"X-Real-IP": "192.0.2.7"})
    expect(tab.page.get_by_text("serves only the machine that it runs on")).to_be_visible()
    expect(tab.page.locator("input, button")).to_have_count(0)


@pytest.mark.browser
def test_a_path_in_the_link_is_no_grid(visit):
    tab = visit(f"?grid={bundled('assets/grids/bt-settl.h5')}")
    expect(tab.alert).to_contain_text("There is no grid called")
    expect(tab.headline).to_have_attribute("data-state", "none")


@pytest.mark.browser
def test_five_sessions_train_at_once_and_keep_their_own_state(visit):
    ranges = [(400 + 150 * at, 550 + 150 * at) for at in range(5)]
    tabs = [visit(f"?trees=10000&simulations=4000&priors.teff={low}:{high}") for low, high in ranges]
    for tab in tabs:
        expect(tab.headline).to_have_attribute("data-state", "preview")
    tabs[0].press("Validate")  # the page answers while all five train
    tabs[0].wait_for_text("coverage", "68% holds")
    tabs[1].press("Stop")
    expect(tabs[1].headline).to_contain_text("Stopped")
    for at, (tab, (low, high)) in enumerate(zip(tabs, ranges, strict=True)):
        assert low <= tab.medians()["teff"] <= high
        if at != 1:
            assert "Stopped" not in tab.status.inner_text()
    for tab in tabs:
        if tab.button("Stop").is_enabled():
            tab.button("Stop").dispatch_event("click")


@pytest.mark.browser
def test_memory_levels_off_and_closed_tabs_stop_training(visit, server):
    def memory_after(runs):
        for _ in range(10):
            leaving = visit("?trees=10000&simulations=4000")
            expect(leaving.status).to_contain_text("Growing")
            leaving.page.close()
        server.wait_until_idle(10)
        for run in runs:
            seed.fill(str(run))
            seed.press("Enter")
            tab.page.locator(f'[data-state=final][data-run="{run}"]').wait_for()
        return server.process.memory_info().rss

    tab = visit(QUICK)
    tab.result(1)
    tab.press("Advanced +")
    seed = tab.field("Seed")
    halfway = memory_after(range(2, 27))
    # Keeping 25 more runs and 10 more sessions would take several hundred MB.
    assert memory_after(range(27, 52)) < halfway + 100e6
    expect(tab.page.get_by_label("Runs").locator("li")).to_have_count(8)
