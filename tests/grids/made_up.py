"""Black bodies in the layouts of real grids, and a server for them."""

import hashlib
import io
import tarfile
import threading
from contextlib import contextmanager
from dataclasses import replace
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import numpy as np
from scipy.constants import Boltzmann, Planck, c

from hela.grids.grid import Grid
from hela.grids.sources import SOURCES

WAVELENGTH = np.geomspace(0.4, 50, 300)
NODES = [(teff, logg) for teff in (800, 900, 1000, 1100) for logg in (4.0, 4.5, 5.0)]


def surface_flux(teff, logg, wavelength=WAVELENGTH):
    """W m-2 um-1: a black body, with a slight ripple that tells the gravities apart."""
    metres = 1e-6 * wavelength
    planck = 2e-6 * np.pi * Planck * c**2 / metres**5 / np.expm1(Planck * c / (metres * Boltzmann * teff))
    return planck * (1 + 0.01 * logg * np.sin(8 * np.log(wavelength)))


def black_bodies(nodes=NODES, **fields):
    flux = np.array([surface_flux(*node) for node in nodes], np.float32)
    return replace(Grid("made-up", WAVELENGTH, flux, ("teff", "logg"), np.array(nodes, float)), **fields)


def text(*columns, header="", **options):
    stream = io.BytesIO()
    np.savetxt(stream, np.column_stack(columns), header=header, **{"comments": "", "fmt": "%.9e"} | options)
    return stream.getvalue()


def species_files(tag="toy", nodes=NODES, extra=""):
    return {
        f"{tag}_teff_{teff}_logg_{logg}{extra}_spec.dat": text(WAVELENGTH, surface_flux(teff, logg))
        for teff, logg in nodes
    }


def tgz(files):
    stream = io.BytesIO()
    with tarfile.open(fileobj=stream, mode="w:gz", compresslevel=1) as archive:
        for name, content in files.items():
            entry = tarfile.TarInfo(name)
            entry.size = len(content)
            archive.addfile(entry, io.BytesIO(content))
    return stream.getvalue()


def folder_of(files, folder):
    for name, content in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(content)
    return folder


class Mirror(ThreadingHTTPServer):
    """Serves `files` on loopback. With `cut` set, it hangs up halfway."""

    def __init__(self, monkeypatch):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.files, self.requests, self.cut, self.monkeypatch = {}, [], False, monkeypatch

    def publish(self, name, *contents):
        """Serve these as the source's files, and make their checksums the expected ones."""
        files = dict(zip(SOURCES[name].files, contents, strict=True))
        self.files |= files
        checksums = {file: hashlib.sha256(content).hexdigest() for file, content in files.items()}
        self.monkeypatch.setitem(SOURCES, name, replace(SOURCES[name], files=checksums))


class _Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        self.server.requests.append(self.path)
        content = self.server.files.get(self.path.removeprefix("/mirror/"))
        if content is None:
            self.send_error(404)
            return
        self.send_response(200)
        self.send_header("Content-Length", str(len(content)))
        self.end_headers()
        self.wfile.write(content[: len(content) // 2] if self.server.cut else content)

    def log_message(self, *arguments):
        pass


@contextmanager
def serving(monkeypatch):
    with Mirror(monkeypatch) as server:
        monkeypatch.setenv("HELA_GRID_MIRROR", f"http://127.0.0.1:{server.server_port}/mirror/")
        monkeypatch.setenv("no_proxy", "127.0.0.1")
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        yield server
        server.shutdown()
