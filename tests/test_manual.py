"""The manual's Python blocks and the sample scripts run as written."""

import re
import shutil
import subprocess
import sys

import pytest

from tests.conftest import ROOT

PYTHON_BLOCK = re.compile(r"^```python\n(.*?)^```", re.DOTALL | re.MULTILINE)
PAGES = [
    page
    for page in [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]
    if PYTHON_BLOCK.search(page.read_text())
]


@pytest.fixture
def folder(examples, tmp_path):
    return shutil.copytree(examples, tmp_path / "examples")


def run(script, folder):
    finished = subprocess.run([sys.executable, script], cwd=folder, capture_output=True, text=True)
    assert finished.returncode == 0, finished.stderr
    return finished.stdout


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_page(page, folder):
    (folder / "page.py").write_text("\n".join(PYTHON_BLOCK.findall(page.read_text())))
    run("page.py", folder)


@pytest.mark.parametrize("script", sorted(ROOT.glob("clients/examples/*.py")), ids=lambda script: script.name)
def test_sample(script, folder):
    assert run(folder / script.name, folder.parent)
