"""Downloading the published grids."""

import hashlib
from contextlib import ExitStack
from dataclasses import replace
from http import HTTPStatus
from tempfile import TemporaryFile
from typing import IO

import requests

from hela.errors import InputError
from hela.files import data_folder
from hela.grids.catalogue import format_size
from hela.grids.conversion import ImportOptions, convert
from hela.grids.file import read_grid
from hela.grids.helios import read_helios
from hela.grids.importing import Installed, install, installation
from hela.grids.members import archive_members
from hela.grids.report import Report
from hela.grids.sources import SOURCES
from hela.progress import Progress, silent

TIMEOUT = (4, 30)
"""Seconds to connect, and to wait for more data."""


def fetch_grid(name: str, *, overwrite: bool = False, progress: Progress = silent) -> Installed:
    """Download, verify, convert and install a published grid. One that is in the data folder is left as it is."""
    name = name.lower()
    if name not in SOURCES:
        raise InputError(f"{name} is not a grid that can be downloaded. Choose from {', '.join(SOURCES)}.")
    source, options, report = SOURCES[name], ImportOptions(), Report()
    with installation(name, progress), ExitStack() as scratch:
        path = data_folder() / f"{name}.h5"
        if path.exists() and not overwrite:
            try:
                return Installed(read_grid(path), path, None)
            except InputError as problem:
                raise InputError(f"{problem} To replace it, run: hela grids fetch {name} --overwrite") from None
        # Files without a name: whatever ends the download, nothing stays on the disk.
        streams = [scratch.enter_context(TemporaryFile(dir=data_folder())) for _ in source.files]
        for file_name, stream in zip(source.files, streams, strict=True):
            _download(name, file_name, stream, progress)
        if name == "helios":
            grid = read_helios(*streams)
        else:
            grid = convert(archive_members(streams[0], source.main_file), options, report, progress)
        scratch.close()
        return install(replace(source.describe(grid), name=name), options, report, progress)


def _download(name: str, file_name: str, stream: IO[bytes], progress: Progress) -> None:
    source, digest = SOURCES[name], hashlib.sha256()
    stage = f"Downloading {source.title} ({format_size(source.size)})"
    report = progress if file_name == source.main_file else lambda stage, _: progress(stage, 1)
    report(stage, 0)
    try:
        # With "identity", no server has the archive unzipped on the way, which would change its checksum.
        headers = {"Accept-Encoding": "identity"}
        with requests.get(source.address(file_name), headers=headers, stream=True, timeout=TIMEOUT) as response:
            if response.status_code != HTTPStatus.OK:
                raise _failure(name, f"The server answered {response.status_code} for {file_name}")
            for block in response.iter_content(1 << 18):
                stream.write(block)
                digest.update(block)
                if stream.tell() > 2 * source.size:
                    raise _failure(name, f"{file_name} is far larger than expected, so its host may have replaced it")
                report(stage, min(1, stream.tell() / source.size))
    except requests.RequestException as problem:
        broken = stream.tell() or isinstance(problem, requests.exceptions.ChunkedEncodingError)
        cause = "The connection broke" if broken else "The server could not be reached, so you may be offline"
        raise _failure(name, f"{cause} ({type(problem).__name__})") from problem
    if digest.hexdigest() != source.files[file_name]:
        raise _failure(name, f"{file_name} has the wrong checksum: it was damaged on the way, or its host replaced it")
    stream.seek(0)


def _failure(name: str, cause: str) -> InputError:
    source = SOURCES[name]
    addresses = " and ".join(source.base + file_name for file_name in source.files)
    return InputError(
        f"{source.title} was not installed. {cause}. Try again, or download {addresses} by hand "
        f"({format_size(source.size)}) and run: hela grids import {source.main_file} --name {name}"
    )
