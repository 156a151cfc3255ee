"""Finding SWI-Prolog, without loading it."""

import re
import shutil
import subprocess

from thence.errors import Error, Reason, error

OLDEST_VERSION = 90000
_ADVICE = (
    "install it with `sudo apt install swi-prolog-core swi-prolog-core-packages` on Debian or Ubuntu, "
    "or `brew install swi-prolog` on macOS"
)


def require_swipl() -> None:
    """Raise PROLOG_MISSING, saying what to install, unless a usable SWI-Prolog is on the PATH."""
    program = shutil.which("swipl")
    if program is None:
        raise missing("there is no swipl on the PATH")
    report = subprocess.run([program, "--dump-runtime-variables"], capture_output=True, text=True).stdout
    variables = dict(re.findall(r'^(\w+)="(.*)";$', report, re.MULTILINE))
    if not variables.get("PLVERSION", "").isdigit():
        raise missing(f"{program} does not report its version")
    version = int(variables["PLVERSION"])
    if version < OLDEST_VERSION:
        raise missing(f"{program} is version {version // 10000}.{version // 100 % 100}.{version % 100}")
    if variables.get("PLSHARED") != "yes":
        raise missing(f"{program} was built without its shared library")


def missing(finding: str) -> Error:
    return error(Reason.PROLOG_MISSING, f"Thence needs SWI-Prolog 9.0 or later, and {finding}; {_ADVICE}")
