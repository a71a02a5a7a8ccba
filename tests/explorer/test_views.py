import re
import shutil

import pytest
from playwright.sync_api import expect

from hela.files import data_folder
from hela.plots.palette import HIGHLIGHT
from tests.explorer.driving import QUICK

pytestmark = pytest.mark.browser


def compared(tab, names=("teff", "logg", "f")):
    """R2 by range, training grid's row, tested grid's column and parameter, as the matrices show it."""
    tab.press("Compare grids")
    tab.page.locator('[data-busy=false][data-pairs="18"]').wait_for()
    return {name: cells(tab, f"matrix-{name}", names) for name in ("full", "masked")}


def cells(tab, plot, names):
    texts = list(zip(*(tab.drawn(plot, "text", column) for column in ("x", "y", "text")), strict=True))
    numbers = sorted((-round(y), round(x), text) for x, y, text in texts if re.fullmatch(r"−?\d+\.\d\d", text))
    assert len(numbers) == 9 * len(names)
    values = [float(text.replace("−", "-")) for *_, text in numbers]
    return {(at // (3 * len(names)), at % 3, names[at // 3 % len(names)]): value for at, value in enumerate(values)}


def test_bundled_grids_are_compared_with_and_without_the_mask_and_a_cell_opens(visit):
    tab = visit()
    tab.result()
    matrices = compared(tab)
    assert all(r2[grid, grid, "teff"] > 0.85 for r2 in matrices.values() for grid in range(3))
    assert matrices["full"] != matrices["masked"]
    tab.page.mouse.click(*tab.within("matrix-masked", 0.37, 0.55))
    tab.wait_for_choice("Cell", "Masked: trained on BT-Settl, tested on ATMO")
    tab.wait_for_color("matrix-masked", "line", HIGHLIGHT)
    shown = next(text for text in tab.drawn("pair", "text", "text") if text.startswith("R²"))
    assert float(shown.split()[1]) == pytest.approx(matrices["masked"][1, 0, "teff"], abs=0.006)
    assert tab.download("Save R², masked as PDF")[1].startswith(b"%PDF")
    tab.press("Remove the mask below 1.2 µm")
    expect(tab.page.get_by_role("region", name="Comparison")).to_contain_text("Out of date")


@pytest.mark.reference
def test_the_papers_comparison_finds_gravity_better_with_the_cut(visit, reference):
    for name in ("sonora", "ames-cond", "helios"):
        shutil.copy(reference / "grids" / f"{name}.h5", data_folder())
    tab = visit("?method=paper&trees=32&simulations=8000")
    tab.result()
    expect(tab.headline).to_contain_text("Sonora")
    matrices = compared(tab, ("teff", "logg"))
    for tested in (0, 1):  # trained on HELIOS
        assert min(r2[2, tested, "teff"] for r2 in matrices.values()) > 0.9
        assert matrices["masked"][2, tested, "logg"] > matrices["full"][2, tested, "logg"] + 0.3


def test_validate_shows_coverage_retrieves_mocks_and_overlays_nested_sampling(visit):
    tab = visit(QUICK + "&priors.f=1")
    tab.result()
    tab.press("Validate")
    tab.wait_for_text("coverage", "68% holds")
    tab.wait_for_text("ranks", "Truth's rank")
    slider = tab.page.get_by_role("slider").first
    for _ in range(3):
        slider.press("PageUp")
    expect(tab.button("Mock")).to_have_attribute("aria-pressed", "true")
    tab.wait_for_text("mock-corner", "True value")
    tab.tick("Nested sampling")
    tab.wait_for_text("mock-corner", "Nested sampling")
    titles = [text for text in tab.drawn("mock-corner", "text", "text") if " +" in text]
    assert float(titles[0].split()[0]) == pytest.approx(float(slider.input_value()), abs=20)
    gaussian = tab.drawn("mock-fit", "line", "y")
    tab.press("Cauchy")
    expect(tab.button("Cauchy")).to_have_attribute("aria-pressed", "true")
    assert tab.drawn("mock-fit", "line", "y") != gaussian


def test_browsing_moves_the_model_by_slider_and_by_the_map(visit):
    tab = visit()
    tab.result()
    tab.press("Browse grid")
    tab.wait_for_color("nodes", "dots", HIGHLIGHT)

    def peak():
        return max(value for value in tab.drawn("model", "line", "y")[0] if value == value)

    before, slider = peak(), tab.page.get_by_role("slider").first
    tab.page.mouse.click(*tab.within("nodes", 0.9, 0.4))
    expect(slider).to_have_value(re.compile(r"^11\d\d"))
    tab.page.wait_for_function(
        "peak => Bokeh.documents[0].get_model_by_name('model').y_range.end > 3 * peak", arg=before
    )
    assert peak() > 3 * before
    tab.choose("Grid", "BT-Settl")
    expect(tab.page.get_by_text("Allard")).to_be_visible()


def test_a_grid_downloads_in_one_click_and_a_failure_says_what_to_do(visit):
    tab = visit()
    before = tab.result(1)
    tab.press("Download HELIOS, 3.9 MB")
    expect(tab.alert).to_contain_text("hela grids import")
    assert tab.result(1) == before
    tab.press("Download AMES-cond, 57 MB")
    expect(tab.page.get_by_role("checkbox", name="AMES-cond")).to_be_checked()
    tab.wait_for_text("corner", "AMES-cond")
