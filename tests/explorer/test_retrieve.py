import io
import re

import numpy as np
import pytest
from playwright.sync_api import expect

import hela
from hela.examples import GJ570D_FILE
from hela.plots.palette import HIGHLIGHT, INK
from tests.explorer.driving import QUICK

pytestmark = pytest.mark.browser


def as_text(header, *columns):
    stream = io.BytesIO()
    np.savetxt(stream, np.column_stack(columns), delimiter=",", header=header, comments="")
    return stream.getvalue()


def test_the_first_screen_is_a_result_that_holds_the_evolutionary_temperature(visit):
    tab = visit("")
    medians = tab.result()
    upper, lower = (float(text[1:]) for text in tab.headline.locator("[data-name=teff] .errors span").all_inner_texts())
    assert medians["teff"] - lower <= 771 <= medians["teff"] + upper
    expect(tab.headline).to_contain_text("Fit check: ok")
    for plot in ("fit", "residuals", "importances", "corner", "mocks"):
        box = tab.page.locator(f".{plot}").bounding_box()
        assert box["y"] + box["height"] <= 768 and box["x"] + box["width"] <= 1366
        assert tab.drawn(plot, "line", "x")

    tab.page.get_by_label("Toggle theme").click()
    tab.page.wait_for_function("Bokeh.documents[0].get_model_by_name('fit').background_fill_color != '#ffffff'")
    tab.wait_for_color("fit", "line", "#e6eaf0")
    assert INK not in tab.drawn("fit", "line", "color")


def test_an_uncalibrated_upload_is_previewed_calibrated_masked_and_retrieved(visit):
    tab = visit("")
    example = tab.result(1)
    tab.upload({"mine.fits.gz": GJ570D_FILE.read_bytes()})
    reading = tab.page.get_by_role("region", name="Reading")
    expect(reading).to_contain_text("The flux has no scale")
    for label, text in {"J": "15.32 0.05", "H": "15.27 +- 0.09", "Ks": "15.24:0.16", "Distance": "5.84"}.items():
        tab.type(label, text)
    tab.type("Range", "0.8-2.4")
    tab.press("Advanced +")
    tab.type("Resolving power", "120")
    tab.press("Mask below 1.2 µm")
    expect(reading).to_contain_text("The flux is calibrated.")
    auto = tab.page.get_by_label("Auto (any M, L or T dwarf)")
    expect(auto).to_be_checked()
    tab.tick("ATMO2020++")
    expect(tab.page.get_by_role("checkbox", name="ATMO2020++")).to_be_checked()
    auto.click()
    expect(auto).not_to_be_checked()
    tab.press("Retrieve this spectrum")
    assert tab.result(2) == example
    expect(tab.headline).to_contain_text("mine.fits.gz")
    assert "?" not in tab.page.url


def test_pickers_settle_what_a_file_leaves_open_and_the_header_fills_the_sidebar(visit):
    spectrum, tab = hela.read_spectrum(GJ570D_FILE), visit()
    tab.result(1)
    header = "# J = 15.32 +/- 0.05\n# RESOLUTION = 120\nw,p,q,r"
    tab.upload(
        {"odd.csv": as_text(header, 1e3 * spectrum.wavelength, np.cos(spectrum.flux), spectrum.flux, -spectrum.error)}
    )
    expect(tab.page.get_by_role("alert")).to_contain_text("column")
    expect(tab.button("Retrieve this spectrum")).to_be_disabled()
    expect(tab.field("J")).to_have_value("15.32 ± 0.05")
    for label, option in {
        "Wavelength column": "w",
        "Flux column": "q",
        "Wavelength unit": "nm",
        "Flux unit": "F_lambda",
    }.items():
        tab.choose(label, option)
    expect(tab.page.get_by_role("alert")).to_contain_text("signal-to-noise")
    tab.type("Signal-to-noise", "30")
    expect(tab.page.get_by_role("region", name="Reading")).to_contain_text("0.658–2.56 µm")
    tab.press("Retrieve this spectrum")
    assert {"teff", "logg", "distance"} <= set(tab.result(2))
    expect(tab.page.get_by_label("Assumed")).to_contain_text("only the shape was fitted")


def test_a_bad_file_keeps_the_result_and_a_good_one_follows(visit):
    tab = visit()
    before = tab.result(1)
    for name, content, cause in (("junk.fits", bytes(range(256)) * 9, "junk.fits"), ("empty.txt", b"", "empty")):
        tab.upload({name: content})
        expect(tab.alert).to_contain_text(cause)
        assert tab.result(1) == before
    tab.type("Range", "7 to 9")
    expect(tab.alert).to_contain_text("misses the spectrum")
    expect(tab.headline).to_have_attribute("data-state", "stale")
    assert tab.medians() == before
    tab.upload({"good.fits.gz": GJ570D_FILE.read_bytes()})
    tab.press("Retrieve this spectrum")
    assert 500 < tab.result(2)["teff"] < 1100
    expect(tab.alert).to_have_count(0)


def test_masks_are_dragged_typed_and_removed_and_the_link_repeats_the_run(visit):
    tab = visit()
    first = tab.result(1)
    tab.drag(tab.pixel("fit", 1.5), tab.pixel("fit", 1.7))
    tab.result(2)
    chip = tab.page.get_by_role("button", name=re.compile(r"Remove the mask 1\.[45]"))
    assert [float(end) for end in re.findall(r"[\d.]+", chip.inner_text())] == pytest.approx([1.5, 1.7], abs=0.01)
    used = np.array(tab.drawn("residuals", "line", "x")[-1], float)
    assert not ((used > 1.52) & (used < 1.68)).any()
    tab.drag(tab.pixel("importances", 2.2), tab.pixel("importances", 2.1))
    tab.result(3)
    tab.type("Add mask", "1.35 to 1.42")
    masked = tab.result(4)
    expect(tab.field("Add mask")).to_have_value("")
    assert masked != first
    assert visit("?" + tab.page.url.partition("?")[2]).result(1) == masked

    tab.button("Remove the mask 1.35–1.42 µm").press("Enter")
    tab.result(3)  # from the list of runs, without training


def test_spectrum_and_importances_zoom_together(visit):
    tab = visit()
    tab.result()
    apart = tab.pixel("importances", 1.7)[0] - tab.pixel("importances", 1.6)[0]
    tab.page.mouse.move(*tab.pixel("fit", 1.6))
    tab.page.mouse.wheel(0, -400)
    tab.page.wait_for_function("Bokeh.documents[0].get_model_by_name('importances').x_range.start > 0.7")
    assert tab.pixel("importances", 1.7)[0] - tab.pixel("importances", 1.6)[0] > 1.1 * apart
    assert tab.pixel("fit", 1.7)[0] == pytest.approx(tab.pixel("importances", 1.7)[0], abs=1)


def test_a_tapped_mock_and_a_box_of_samples_show_in_the_other_plots(visit):
    tab = visit()
    observed = tab.result()
    tab.drag(tab.within("corner", 0.27, 0.4), tab.within("corner", 0.38, 0.55))
    tab.wait_for_color("fit", "line", HIGHLIGHT)
    tab.wait_for_color("corner", "dots", HIGHLIGHT)
    tab.page.get_by_role("button", name=re.compile(r"^[1-9]\d?% selected")).click()
    expect(tab.page.get_by_text("Selected samples")).to_have_count(0)

    x, y = (tab.drawn("mocks", "dots", axis)[:1000] for axis in "xy")
    hottest = int(np.argmax(y))
    tab.page.mouse.click(*tab.pixel("mocks", x[hottest], y[hottest]))
    expect(tab.headline).to_have_attribute("data-state", "mock")
    assert tab.medians()["teff"] > 1050
    expect(tab.headline).to_contain_text(re.compile(r"Teff \(K\), true 1\d{3}"))
    tab.wait_for_text("corner", "True value")
    tab.press("Back to the observation")
    assert tab.result() == observed


def test_grids_go_side_by_side_or_pooled_and_runs_are_pinned_and_reopened_by_keyboard(visit):
    tab = visit()
    alone = tab.result(1)
    tab.page.get_by_role("checkbox", name="BT-Settl").press("Space")
    tab.wait_for_text("corner", "BT-Settl")
    tab.button("Pin run 2").press("Enter")
    expect(tab.button("Pin run 2")).to_have_attribute("aria-pressed", "true")
    expect(tab.button("Pin run 2")).to_be_focused()
    assert tab.result(1) == alone
    tab.tick("Pool into one forest")
    assert tab.result(3) != alone
    tab.wait_for_text("corner", "ATMO2020++ + BT-Settl")
    assert "BT-Settl" in tab.drawn("corner", "text", "text")

    tab.page.get_by_role("button", name="1. ATMO2020++").press("Enter")
    assert tab.result(1) == alone
    expect(tab.page.get_by_role("checkbox", name="BT-Settl")).not_to_be_checked()


def test_a_grid_that_cannot_fit_is_flagged_even_when_another_leads(visit):
    tab = visit(QUICK + "&grid=atmo2020pp&grid=bt-settl&priors.teff=1150:1200&priors.f=2")
    tab.button("Pin run 2").wait_for()
    expect(tab.headline).to_contain_text("Fit check: outside the models")
    expect(tab.page.get_by_label("Fit check")).to_contain_text("Do not trust the posterior")
    expect(tab.page.get_by_label("Runs").get_by_text("Outside")).to_have_count(2)


def test_stop_keeps_a_marked_preview_and_leaves_the_server_idle(visit, server):
    tab = visit("?trees=10000")
    expect(tab.headline).to_contain_text("Preview")
    tab.press("Stop")
    expect(tab.headline).to_contain_text(re.compile(r"Stopped: \d+ of 10000 trees"))
    server.wait_until_idle(15)
    tab.press("Export")
    expect(tab.page.get_by_text("There is no finished run to export")).to_be_visible()


def test_with_retraining_off_a_change_only_marks_the_result_stale(visit):
    tab = visit()
    before = tab.result(1)
    tab.tick("On change")
    tab.press("Advanced +")
    tab.type("f", "1")
    expect(tab.headline).to_contain_text("Out of date")
    assert tab.medians() == before
    tab.press("Train")
    assert "f" not in tab.result(2)
    tab.page.get_by_role("combobox", name="Method").press("End")
    expect(tab.page).to_have_url(re.compile("method=ideal"))


def test_the_ccf_grid_overlays_neutrals_and_ions_and_takes_masks(visit):
    tab = visit(QUICK)
    tab.result(1)
    tab.tick("CCF grid")
    assert tab.result(2)["temperature"] == pytest.approx(4100, abs=500)
    expect(tab.headline).to_contain_text("Mock KELT-9b")
    expect(tab.page.get_by_text("Range of the grid")).to_be_visible()
    tab.wait_for_text("groups", "By velocity")
    for name in ("Neutrals", "Ions", "All"):
        pressed = tab.button(name).get_attribute("aria-pressed")
        tab.press(name)
        expect(tab.button(name)).not_to_have_attribute("aria-pressed", pressed)
    tab.wait_for_text("corner", "CCF grid, ions")
    tab.result()
    assert {"CCF grid, neutrals", "CCF grid, ions"} <= set(tab.drawn("corner", "text", "text"))
    assert {"Fe", "Ti"} <= set(tab.drawn("groups", "text", "text")) and "Fe+" not in tab.drawn("groups", "text", "text")

    tab.tick("On change")  # new pixels would mean building the grid again
    tab.page.locator(".transit").scroll_into_view_if_needed()
    assert sum(map(len, tab.drawn("transit", "line", "x"))) < 10_000
    tab.drag(tab.pixel("transit", 0.58), tab.pixel("transit", 0.6))
    expect(tab.page.get_by_role("button", name=re.compile(r"Remove the mask 0\.5[78]"))).to_be_attached()
