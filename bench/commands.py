"""One-off commands on small files, from start to exit, each with a private server of its own."""

import shlex
import subprocess
import sys
from collections.abc import Iterator
from functools import partial

from bench.report import ROOT, duration, median_seconds, print_table

COMMANDS = [
    "--help",
    "ask family.pl 'ancestor(tom, Who)'",
    "prove curiosity.fol 'Kills(x, Tuna)'",
    "infer burglary.bif -e JohnCalls=yes",
    "decide umbrella.yaml --rank",
    "probability smokers.pl",
    "learn tree churn-train.csv --target churned",
    "draw burglary.bif --json",
    "demo",
]


def rows() -> Iterator[tuple[str, str]]:
    for arguments in COMMANDS:
        command = [sys.executable, "-m", "thence", *shlex.split(arguments)]
        run = partial(subprocess.run, command, cwd=ROOT / "clients/examples", check=True, capture_output=True)
        run()
        yield f"`thence {arguments}`", duration(median_seconds(run, allowance=2))


if __name__ == "__main__":
    print_table("One-off commands, with kernels compiled", ["command", "time"], rows())
