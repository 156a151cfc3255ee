"""The Node.js client and the manual's grpcurl commands."""

import re
import shutil
import subprocess

import pytest

from tests.conftest import ROOT, need
from tests.service.servers import Server


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    with Server(tmp_path_factory.mktemp("store")) as server:
        yield server


def output_of(*command):
    finished = subprocess.run(command, capture_output=True, text=True)
    assert finished.returncode == 0, finished.stderr
    return finished.stdout


def test_node(server):
    need(
        shutil.which("node") and (ROOT / "clients/node/node_modules").is_dir(), "npm install in clients/node"
    )
    *lines, refusal = output_of("node", ROOT / "clients/node/example.js", server.address).splitlines()
    assert lines == ["revision 1", "Who = john", "Who = mary", "P(Burglary = yes) = 0.2842"]
    assert re.fullmatch(r"INVALID_ARGUMENT: .*did you mean 'Burglary'\?", refusal)


def test_grpcurl(server):
    need(shutil.which("grpcurl"), "grpcurl")
    page = (ROOT / "docs/other-languages.md").read_text()
    [commands] = re.findall(r"```sh grpcurl\n(.*?)```", page, re.DOTALL)
    printed = output_of("bash", "-ec", commands.replace("127.0.0.1:50051", server.address))
    assert all(text in printed for text in ("thence.v1.PrologService", '"SERVING"', '"bob"'))
