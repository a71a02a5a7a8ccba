"""`hela serve`"""

import os
import socket
import subprocess
import sys

import click

from hela.errors import InputError
from hela.files import bundled


@click.command("serve")
@click.option("--port", type=click.IntRange(1, 65535), default=5006, show_default=True)
@click.option("--open/--no-open", "show", default=True, help="Open the page in a browser.  [default: open]")
@click.option(
    "--public",
    "hosts",
    metavar="HOST[:PORT]",
    multiple=True,
    help="Serve other machines too, which reach this one by that name. There is no login. Repeatable.",
)
def command(port: int, show: bool, hosts: tuple[str, ...]) -> None:
    """Start the explorer, for this machine only unless --public is given."""
    address = "0.0.0.0" if hosts else "127.0.0.1"
    try:
        socket.create_server((address, port)).close()
    except OSError as problem:
        raise InputError(
            f"Port {port} cannot be used ({os.strerror(problem.errno or 0)}). Choose another with --port."
        ) from None
    origins = [host if ":" in host else f"{host}:{port}" for host in ("localhost", "127.0.0.1", *hosts)]
    arguments = [
        sys.executable,
        "-m",
        "panel",
        "serve",
        str(bundled("explorer")),
        f"--port={port}",
        f"--address={address}",
    ]
    arguments += [f"--allow-websocket-origin={origin}" for origin in origins] + ["--show"] * show
    environment = os.environ | ({"HELA_ALLOW_REMOTE": "1"} if hosts else {})
    if os.name == "posix":  # becoming the server lets it get every signal
        os.execve(sys.executable, arguments, environment)
    sys.exit(subprocess.call(arguments, env=environment))
