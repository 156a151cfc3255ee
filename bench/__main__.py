"""Runs each benchmark in a process of its own, one after another."""

import argparse
import subprocess
import sys

AREAS = ["prolog", "bayes", "formats", "decision", "prover", "logic", "probability", "joined", "learning"]
AREAS += ["commands", "operations"]

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("areas", nargs="*", metavar="AREA", help=f"by default all: {', '.join(AREAS)}")
for area in parser.parse_args().areas or AREAS:
    print(f"\n## {area.capitalize()}", flush=True)
    subprocess.run([sys.executable, "-m", f"bench.{area}"], check=True)
