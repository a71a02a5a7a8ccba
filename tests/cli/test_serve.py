import os
import socket
import sys
from urllib.request import ProxyHandler, build_opener

import pytest
from click.testing import CliRunner

from hela.cli import main
from tests.explorer.driving import free_port, served


def test_it_serves_the_explorer_on_loopback_alone(tmp_path):
    port = free_port()
    command = [sys.executable, "-c", "from hela.cli import main; main()", "serve", f"--port={port}", "--no-open"]
    with served(tmp_path, command, port) as server:
        assert b"HELA Explorer" in build_opener(ProxyHandler({})).open(server.url).read()
        assert {each.laddr.ip for each in server.process.net_connections() if each.status == "LISTEN"} == {"127.0.0.1"}
        assert "Error" not in server.log.read_text()


def test_a_busy_port_is_named():
    with socket.create_server(("127.0.0.1", 0)) as busy:
        result = CliRunner().invoke(main, ["serve", f"--port={busy.getsockname()[1]}"])
    assert result.exit_code == 2 and "Choose another with --port" in result.output


@pytest.mark.skipif(os.name != "posix", reason="elsewhere the server is a child process")
def test_public_admits_other_machines_under_the_given_name(monkeypatch):
    started = []
    monkeypatch.setattr(socket, "create_server", lambda _: socket.socket())
    monkeypatch.setattr(os, "execve", lambda *call: (started.extend(call), sys.exit(0)))
    assert CliRunner().invoke(main, ["serve", "--public", "lab.example"]).exit_code == 0
    assert {"--address=0.0.0.0", "--allow-websocket-origin=lab.example:5006"} <= set(started[1])
    assert started[2]["HELA_ALLOW_REMOTE"] == "1"
