import os
import sys

import click

COMPILE = [sys.executable, "-P", "-m", "thence_kb.precompile"]


@click.command()
def command() -> None:
    """Compile all kernels now, so that no first query waits."""
    os.execv(sys.executable, COMPILE)
