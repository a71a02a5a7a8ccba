"""How fast the explorer answers, measured in Chromium against a server on this machine.

Run as `python -m benchmarks.explorer` from the checkout, on a quiet machine; it needs the test extra and `chromium` on
PATH. Times are wall-clock seconds, from the user's input to the first frame that shows the answer. No other tool has
such a page, so the peer is the engine alone doing the same work, which shows what the page adds.
`--memory` adds 50 retrains and 20 closed tabs, which take a few minutes.
"""

import statistics
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

from playwright.sync_api import sync_playwright

import hela
from hela.examples import GJ570D_DISTANCE, gj570d
from hela.plots.palette import HIGHLIGHT
from tests.explorer.driving import CHROMIUM, Server, Visitor, panel_serve

REPEATS = 5
# Notes when each condition first holds, counted from the last release of the mouse.
STOPWATCH = """conditions => {
    const [page] = Bokeh.documents;
    const shows = text => [...page.all_models].some(model => model.data?.html?.includes(text));
    const colors = (plot, at) => page.get_model_by_name(plot).renderers[at].data_source.data.color;
    window.laps = conditions.map(() => null);
    addEventListener("pointerup", event => conditions.forEach((condition, at) => {
        const holds = new Function("shows", "colors", "return " + condition);
        const look = () => holds(shows, colors)
            ? requestAnimationFrame(() => laps[at] = (performance.now() - event.timeStamp) / 1000)
            : requestAnimationFrame(look);
        look();
    }), {once: true, capture: true});
}"""
FRAMES = """() => {
    window.frames_seen = [];
    const note = time => { frames_seen.push(time); requestAnimationFrame(note); };
    requestAnimationFrame(note);
}"""


def timed(tab: Visitor, act: Callable[[], object], *conditions: str) -> list[float]:
    tab.page.wait_for_timeout(300)
    tab.page.evaluate(STOPWATCH, conditions)
    act()
    tab.page.wait_for_function("laps.every(lap => lap != null)", polling=100)
    return tab.page.evaluate("laps")


def report(what: str, seconds: list[float], target: float | None = None, peer: float | None = None) -> None:
    aim = f"target {target:g}" if target else ""
    alone = f"engine alone {peer:.2f}" if peer else ""
    print(f"{what:46}{statistics.median(seconds):7.3f}  worst {max(seconds):6.3f}  {aim:12}{alone}", flush=True)


def engine_seconds(work: Callable[[], object]) -> float:
    start = time.perf_counter()
    work()
    return time.perf_counter() - start


def loading(browser: object, server: Server) -> None:
    usable, complete = [], []
    for _ in range(REPEATS):
        tab = Visitor(browser, server)  # with an empty cache
        for laps, condition in (
            (usable, "window.Bokeh?.documents?.[0]?.is_idle"),
            (complete, "Bokeh.documents[0].get_model_by_name('corner').renderers[1].data_source.data.x.length"),
        ):
            laps.append(tab.page.wait_for_function(f"({condition}) && performance.now() / 1000").json_value())
        tab.page.close()
    report("Page usable, warm server, empty browser cache", usable, 2)
    report("... with the example's plots", complete)


def retraining(tab: Visitor, alone: float) -> None:
    laps = []
    for run in range(2, 2 + REPEATS):
        ends = tab.pixel("fit", 1.6 + 0.1 * run), tab.pixel("fit", 1.64 + 0.1 * run)
        conditions = f"shows('data-run=\"{run}\"')", f'shows(\'data-run="{run}" data-state="final\')'
        laps.append(timed(tab, lambda ends=ends: tab.drag(*ends), *conditions))
    report("Mask dragged: first plots", [lap[0] for lap in laps], 1)
    report("Mask dragged: final plots", [lap[1] for lap in laps], 3, alone)


def linking(tab: Visitor) -> None:
    taps, boxes = [], []
    for at in range(REPEATS):
        point = tab.within("mocks", 0.2 + 0.02 * at, 0.5)
        taps += timed(
            tab, lambda point=point: tab.page.mouse.click(*point), f"colors('corner', 1).includes('{HIGHLIGHT}')"
        )
        tab.press("Back to the observation")
        ends = tab.within("corner", 0.25, 0.4), tab.within("corner", 0.3 + 0.02 * at, 0.55)
        boxes += timed(tab, lambda ends=ends: tab.drag(*ends), f"colors('fit', 1).includes('{HIGHLIGHT}')")
        tab.page.locator("[data-action=unselect]").click()
    report("Tap on a mock", taps, 0.2)
    report("Box in the corner plot", boxes, 0.2)


def panning(tab: Visitor) -> None:
    report(
        "CCF grid chosen: final plots",
        timed(tab, lambda: tab.tick("CCF grid"), "shows('Mock KELT-9b on') && shows('\"final')"),
        10,
    )
    report(
        "Species added: final plots",
        timed(tab, lambda: tab.press("Ions"), "shows('CCF grid, ions') && shows('Up to date')"),
        3,
    )
    plot = tab.page.locator(".transit")
    plot.scroll_into_view_if_needed()
    plot.locator(".bk-tool-icon-x-pan").click()
    x, y = tab.within("transit", 0.5, 0.4)
    tab.page.mouse.move(x, y)
    tab.page.mouse.wheel(0, -600)
    tab.page.wait_for_timeout(1000)
    tab.page.evaluate(FRAMES)
    before = tab.pixel("transit", 0.5)[0]
    for direction in (1, -1, 1):
        tab.page.mouse.down()
        tab.page.mouse.move(x := x + 300 * direction, y, steps=60)
        tab.page.mouse.up()
    assert tab.pixel("transit", 0.5)[0] > before + 200, "The plot did not pan."
    report(
        "Frame while panning 300,000 pixels",
        tab.page.evaluate("frames_seen.slice(1).map((t, i) => (t - frames_seen[i]) / 1000)"),
    )


def crowding(browser: object, server: Server) -> None:
    tabs = [Visitor(browser, server, f"?trees=10000&seed={seed}") for seed in range(5)]
    for tab in tabs:
        tab.page.locator("[data-state=preview]").wait_for()
    laps = []
    for tab in tabs:
        laps += timed(tab, lambda tab=tab: tab.press("Advanced +"), "shows('<h3>Priors')")
    report("Advanced opened while five tabs train", laps)
    for tab in tabs:
        tab.page.close()


def remembering(browser: object, server: Server, tab: Visitor) -> None:
    tab.result()
    tab.press("Advanced +")
    sizes = []
    for seed in range(1, 51):
        tab.type("Seed", str(seed))
        tab.result(seed + 1)
        if seed % 5 in (1, 3):
            leaving = Visitor(browser, server, f"?seed={seed}")
            leaving.result()
            leaving.page.close()
        if seed % 10 == 0:
            sizes.append(f"{server.process.memory_info().rss / 1e6:.0f}")
    print("Server's MB after every 10 retrains and 4 closed tabs:", *sizes)


def main() -> None:
    spectrum, grids = gj570d(), ["atmo2020pp", "bt-settl", "sonora-diamondback"]
    settings = {"distance": GJ570D_DISTANCE, "wavelength_range": (1.2, 2.4)}
    hela.train(spectrum, grids[0], trees=1, **settings)  # compiles
    one = engine_seconds(lambda: hela.train(spectrum, grids[0], **settings).retrieve(spectrum).summary())
    both = (settings, settings | {"wavelength_range": (0.8, 2.4)})
    matrix = engine_seconds(lambda: [hela.compare(grids, grids, like=spectrum, **each) for each in both])

    with tempfile.TemporaryDirectory() as folder, panel_serve(Path(folder)) as server, sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=CHROMIUM)
        tab = Visitor(browser, server)
        tab.result()
        loading(browser, server)
        linking(tab)
        done = "shows('data-busy=\"false\"') && shows('data-pairs=\"18\"')"
        report("3 x 3 comparison, both ranges", timed(tab, lambda: tab.press("Compare grids"), done), 15, matrix)
        tab.press("Retrieve")
        tab.page.wait_for_timeout(500)
        retraining(tab, one)
        panning(tab)
        tab.page.close()
        crowding(browser, server)
        if "--memory" in sys.argv:
            remembering(browser, server, Visitor(browser, server))


if __name__ == "__main__":
    main()
