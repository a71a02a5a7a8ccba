"""`hela batch` on real SpeX spectra, against one-by-one retrievals, and on a local Dask cluster that loses a worker.

    python benchmarks/batch.py [--count 1000] [--sample 20] [--dask] [--folder FOLDER]

The spectra and photometry are the SpeX Prism Library's, from the wheel of splat 1.14 (82 MB), which pip downloads into
the folder. The package is not installed.
"""

import argparse
import os
import signal
import subprocess
import sys
import tempfile
import time
import zipfile
from pathlib import Path

import pandas as pd

import hela
from hela.batch import retrieve_catalogue
from hela.batch.catalogue import read_catalogue

GRID = "bt-settl"
LIBRARY = "splat/resources/Spectra/Public/SPEX-PRISM/"
COLUMNS = ["FILE", "DISTANCE", "DISTANCE_E", "RESOLUTION"]
COLUMNS += [f"{band}_2MASS{ending}" for band in ("J", "H", "KS") for ending in ("", "_E")]


def library(folder: Path) -> pd.DataFrame:
    """Its spectra of very-low-mass stars and brown dwarfs."""
    if not (folder / LIBRARY).is_dir():
        subprocess.run([sys.executable, "-m", "pip", "download", "--no-deps", "splat==1.14", "-d", folder], check=True)
        with zipfile.ZipFile(next(folder.glob("splat-1.14-*.whl"))) as wheel:
            wheel.extractall(folder, [name for name in wheel.namelist() if name.startswith(LIBRARY)])
    spectra, sources = (pd.read_csv(folder / LIBRARY / f"{name}.csv") for name in ("spectra", "sources"))
    table = spectra.merge(sources, on="SOURCE_KEY").query("OBJECT_TYPE == 'VLM'")
    return table.assign(FILE=LIBRARY + table["FILENAME"] + ".gz")


def timed_command(catalogue: Path, out: Path) -> float:
    before, started = os.times(), time.perf_counter()
    hela_command = [sys.executable, "-c", "from hela.cli import main; main()"]
    subprocess.run([*hela_command, "--quiet", "batch", catalogue, "--grid", GRID, "--out", out], check=True)
    after = os.times()
    cpu = after.children_user + after.children_system - before.children_user - before.children_system
    print(f"The whole command: {time.perf_counter() - started:.1f} s, and {cpu:.1f} CPU seconds.")
    return cpu


def one_by_one(catalogue: Path, table: pd.DataFrame, rows: pd.Index) -> float:
    """Print the comparison, and return the CPU seconds of one retrieval."""
    entries, lines, started = read_catalogue(catalogue)[0], [], time.process_time()
    for row in rows:
        entry, batch = entries[row], table.loc[row]
        spectrum = hela.read_spectrum(entry.path, **entry.options)
        result = hela.train(spectrum, GRID, distance=entry.distance, distance_error=entry.distance_error).retrieve(
            spectrum
        )
        for name in result.retriever.simulator.names:
            own = result.posterior.summary()[name]
            median, width = batch[f"{name}_median"], batch[f"{name}_p84"] - batch[f"{name}_p16"]
            lines.append((row, name, own["p16"] <= median <= own["p84"], width / (own["p84"] - own["p16"])))
        lines.append((row, "fit check", result.fit_check.outside == batch["outside"], None))
    found = pd.DataFrame(lines, columns=["row", "parameter", "agrees", "width_ratio"])
    by_name = found.groupby("parameter", sort=False)
    print(by_name.agg(agree=("agrees", "sum"), of=("agrees", "size"), width_ratio=("width_ratio", "median")).round(2))
    inside = found[found["parameter"] != "fit check"].groupby("row")["agrees"].all()
    print(f"Every median lies in the one-by-one 68% interval for {inside.sum()} of {len(inside)} T dwarfs.")
    return (time.process_time() - started) / len(rows)


def on_dask(catalogue: Path, out: Path) -> None:
    from distributed import Client, LocalCluster

    options = {"n_workers": 2, "threads_per_worker": 1, "host": "127.0.0.1", "dashboard_address": "127.0.0.1:0"}
    with LocalCluster(**options) as cluster, Client(cluster) as client:
        victims = list(client.run(os.getpid).values())[:1]

        def kill_one_midway(stage: str, fraction: float) -> None:
            if stage == "Retrieving" and fraction > 0.3 and victims:
                os.kill(victims.pop(), signal.SIGKILL)

        retrieve_catalogue(catalogue, GRID, out=out, scheduler=cluster.scheduler_address, progress=kill_one_midway)
    print("No worker was killed." if victims else "One of two Dask workers was killed midway.")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--count", type=int, default=1000)
    parser.add_argument("--sample", type=int, default=20, help="T dwarfs to retrieve one by one")
    parser.add_argument("--dask", action="store_true")
    parser.add_argument("--folder", type=Path, default=Path(tempfile.gettempdir()) / "hela-spex")
    arguments = parser.parse_args()

    chosen = library(arguments.folder).sample(arguments.count, random_state=0).reset_index()
    catalogue, out, on_cluster = (arguments.folder / f"{name}.csv" for name in ("catalogue", "table", "dask"))
    chosen[COLUMNS].to_csv(catalogue, index=False)
    cpu = timed_command(catalogue, out)
    if arguments.sample:
        table = pd.read_csv(out)
        dwarfs = table[chosen["NIR_TYPE"].str.startswith("T", na=False) & (table["status"] == "ok")]
        each = one_by_one(catalogue, table, dwarfs.index[: arguments.sample])
        print(f"One by one, {each:.1f} CPU seconds each: the batch is {each * len(table) / cpu:.0f} times as fast.")
    if arguments.dask:
        on_dask(catalogue, on_cluster)
        print("Its table is the same." if out.read_bytes() == on_cluster.read_bytes() else "Its table DIFFERS.")


if __name__ == "__main__":
    main()
