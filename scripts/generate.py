"""Generate the Python stubs and the API reference from the protos, or only the stubs of those named."""

import argparse
import os
import subprocess
import sys
import tempfile
from pathlib import Path

from reference import reference

ROOT = Path(__file__).resolve().parent.parent
PROTOS = ROOT / "protos"
CLIENTS = ROOT / "clients"


def generate(names: list[str]) -> dict[Path, str]:
    protos = sorted(path for name in names or ["*"] for path in PROTOS.rglob(f"{name}.proto"))
    with tempfile.TemporaryDirectory() as scratch:
        descriptors = Path(scratch, "descriptors")
        outputs = [f"--{plugin}_out={scratch}" for plugin in ("python", "grpc_python")]
        outputs += [f"--{plugin}_out=quiet:{scratch}" for plugin in ("mypy", "mypy_grpc")]
        outputs += [f"--descriptor_set_out={descriptors}", "--include_source_info"]
        plugins_first = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
        command = [sys.executable, "-m", "grpc_tools.protoc", f"-I{PROTOS}", *outputs, *protos]
        subprocess.run(command, check=True, env={**os.environ, "PATH": plugins_first})
        stubs = {
            CLIENTS / path.relative_to(scratch): path.read_text() for path in Path(scratch).rglob("*.py*")
        }
        # A proto without a service still gets an empty gRPC module.
        files = {path: text for path, text in stubs.items() if "_grpc" not in path.name or "Servicer" in text}
        return files if names else {**files, ROOT / "docs" / "api.md": reference(descriptors.read_bytes())}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*")
    parser.add_argument("--check", action="store_true", help="write nothing; fail if anything is stale")
    arguments = parser.parse_args()
    files = generate(arguments.names)
    stale = [path for path, text in files.items() if not path.exists() or path.read_text() != text]
    orphans = (
        [] if arguments.names else [path for path in CLIENTS.rglob("*_pb2*.py*") if _is_orphan(path, files)]
    )
    if arguments.check and stale + orphans:
        sys.exit(f"run scripts/generate.py; stale: {', '.join(path.name for path in stale + orphans)}")
    for path in stale:
        path.write_text(files[path])
    for path in orphans:
        path.unlink()


def _is_orphan(path: Path, files: dict[Path, str]) -> bool:
    return path.parent.name == "v1" and path not in files


if __name__ == "__main__":
    main()
