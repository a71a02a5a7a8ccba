"""A server of the explorer, and a visitor who works it by mouse and keyboard. The benchmark uses them too."""

import os
import re
import shutil
import socket
import subprocess
import sys
import time
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from urllib.parse import urlsplit

import psutil
from playwright.sync_api import expect

from hela.files import bundled

CHROMIUM = shutil.which("chromium") or shutil.which("chromium-browser")
PATIENCE = 90_000  # ms: the first run of all compiles the forest
QUICK = "?trees=32&simulations=3000"
expect.set_options(timeout=PATIENCE)


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return listener.getsockname()[1]


@dataclass
class Server:
    url: str
    process: psutil.Process
    log: Path

    def cpu_seconds(self):
        return sum(self.process.cpu_times()[:2])

    def wait_until_idle(self, seconds=60):
        deadline = time.monotonic() + seconds
        while time.monotonic() < deadline:
            before = self.cpu_seconds()
            time.sleep(1)
            if self.cpu_seconds() - before < 0.05:
                return
        raise TimeoutError("The server is still working.")


@contextmanager
def served(folder, command, port):
    log = folder / "server.log"
    with log.open("w") as stream:
        process = subprocess.Popen(
            command, stdout=stream, stderr=stream, cwd=folder, env=os.environ | {"PYTHONUNBUFFERED": "1"}
        )
    try:
        while "Starting Bokeh server with process id" not in log.read_text():
            assert process.poll() is None, log.read_text()
            time.sleep(0.1)
        yield Server(f"http://localhost:{port}/explorer", psutil.Process(process.pid), log)
    finally:
        process.terminate()
        process.wait()


def panel_serve(folder, *options):
    """Closed tabs are forgotten sooner than by default, to keep the wait short."""
    port = free_port()
    command = [
        sys.executable,
        "-m",
        "panel",
        "serve",
        str(bundled("explorer")),
        f"--port={port}",
        "--address=127.0.0.1",
    ]
    return served(folder, [*command, "--unused-session-lifetime=8000", "--check-unused-sessions=500", *options], port)


class Visitor:
    def __init__(self, browser, server, query="", size=(1366, 768), **context):
        self.page = browser.new_page(viewport={"width": size[0], "height": size[1]}, **context)
        self.page.set_default_timeout(PATIENCE)
        self.faults = []
        self.page.on("console", lambda message: message.type == "error" and self.faults.append(message.text))
        self.page.on("pageerror", lambda error: self.faults.append(str(error)))
        self.page.on("request", self._watch)
        self.page.goto(server.url + query, wait_until="commit")
        self.headline = self.page.locator("[data-state]")
        self.alert = self.page.locator(".alert")
        self.status = self.page.locator("[role=status]")

    def _watch(self, request):
        if urlsplit(request.url).scheme not in ("blob", "data") and urlsplit(request.url).hostname != "localhost":
            self.faults.append(f"A request left the machine: {request.url}")

    def button(self, name):
        return self.page.get_by_role("button", name=name, exact=True)

    def press(self, name):
        self.button(name).click()

    def tick(self, name):
        self.page.get_by_role("checkbox", name=name).click()

    def field(self, label):
        return self.page.get_by_role("textbox", name=re.compile("^" + re.escape(label)))

    def type(self, label, text):
        self.field(label).fill(text)
        self.field(label).press("Enter")

    def choose(self, label, option):
        self.page.get_by_role("combobox", name=label, exact=True).select_option(label=option)
        self.wait_for_choice(label, option)

    def wait_for_choice(self, label, start):
        """As the server has it."""
        expect(self.page.get_by_role("combobox", name=label, exact=True).locator("[selected]")).to_contain_text(start)

    def upload(self, files):
        payloads = [
            {"name": name, "mimeType": "application/octet-stream", "buffer": data} for name, data in files.items()
        ]
        self.page.locator("input[type=file]").set_input_files(payloads)

    def download(self, name):
        with self.page.expect_download() as arriving:
            self.press(name)
        return arriving.value.suggested_filename, Path(arriving.value.path()).read_bytes()

    def result(self, run=None):
        """The medians on the page, once that run is final."""
        number = f'[data-run="{run}"]' if run else ""
        self.page.locator(f"[data-state=final]{number}").wait_for(state="attached")
        expect(self.status).to_have_text("Up to date")
        return self.medians()

    def medians(self):
        pairs = self.headline.locator("[data-name]").evaluate_all(
            "cells => cells.map(cell => [cell.dataset.name, cell.querySelector('.median').textContent])"
        )
        return {name: float(text.replace("−", "-")) for name, text in pairs}

    def drawn(self, plot, kind, column):
        """A column of what a plot holds in the browser. `kind` is area, line, dots or text."""
        return self.page.evaluate(
            "([plot, at, column]) => Array.from(Bokeh.documents[0].get_model_by_name(plot)"
            ".renderers[at].data_source.data[column], each => each?.length && each.buffer ? Array.from(each) : each)",
            [plot, ["area", "line", "dots", "text"].index(kind), column],
        )

    def wait_for_color(self, plot, kind, color):
        self.page.wait_for_function(
            "([plot, at, color]) => Bokeh.documents[0].get_model_by_name(plot)"
            "?.renderers[at].data_source.data.color.includes(color)",
            arg=[plot, ["area", "line", "dots", "text"].index(kind), color],
        )

    def wait_for_text(self, plot, text):
        self.page.wait_for_function(
            "([plot, text]) => Bokeh.documents[0].get_model_by_name(plot)"
            "?.renderers[3].data_source.data.text.some(each => each.includes(text))",
            arg=[plot, text],
        )

    def pixel(self, plot, x, y=None):
        """Where a point of a plot is on the screen: at half its height, if there is no `y`."""
        return self.page.evaluate(
            """([plot, x, y]) => {
                const view = Bokeh.index.find_one(Bokeh.documents[0].get_model_by_name(plot));
                const {left, top} = view.canvas_view.el.getBoundingClientRect(), {frame} = view;
                const down = y == null ? frame.bbox.vcenter : frame.y_scale.compute(y);
                return [left + frame.x_scale.compute(x), top + down];
            }""",
            [plot, x, y],
        )

    def within(self, plot, across, down):
        """The screen point at these shares of a plot's width and height."""
        box = self.page.locator(f".{plot}").bounding_box()
        return box["x"] + across * box["width"], box["y"] + down * box["height"]

    def drag(self, start, end):
        self.page.mouse.move(*start)
        self.page.mouse.down()
        self.page.mouse.move(*end, steps=4)
        self.page.mouse.up()
