"""Generate the Python stubs from the protos: all of them, or those named ("bayes")."""

import argparse
import os
import subprocess
import sys
import tempfile
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
PROTOS = ROOT / "protos"
CLIENTS = ROOT / "clients"


def stubs(protos: list[Path]) -> dict[Path, str]:
    with tempfile.TemporaryDirectory() as scratch:
        outputs = [f"--{plugin}_out={scratch}" for plugin in ("python", "grpc_python")]
        outputs += [f"--{plugin}_out=quiet:{scratch}" for plugin in ("mypy", "mypy_grpc")]
        plugins_first = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
        command = [sys.executable, "-m", "grpc_tools.protoc", f"-I{PROTOS}", *outputs, *protos]
        subprocess.run(command, check=True, env={**os.environ, "PATH": plugins_first})
        files = {
            CLIENTS / path.relative_to(scratch): path.read_text() for path in Path(scratch).rglob("*.py*")
        }
    # A proto without a service still gets an empty gRPC module.
    return {path: text for path, text in files.items() if "_grpc" not in path.name or "Servicer" in text}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*")
    parser.add_argument("--check", action="store_true", help="write nothing; fail if anything is stale")
    arguments = parser.parse_args()
    protos = [path for name in arguments.names or ["*"] for path in PROTOS.rglob(f"{name}.proto")]
    files = stubs(protos)
    stale = [path for path, text in files.items() if not path.exists() or path.read_text() != text]
    if arguments.check and stale:
        sys.exit(f"run scripts/generate.py; stale: {', '.join(path.name for path in stale)}")
    for path in stale:
        path.write_text(files[path])


if __name__ == "__main__":
    main()
