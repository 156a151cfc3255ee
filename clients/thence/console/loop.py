"""Read a statement, run it, and carry on whatever it comes to."""

import sys
from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path

import click

from thence.cli import ERROR_STATUS
from thence.cli._output import report_error
from thence.cli._target import Target
from thence.client import Client
from thence.console.commands import run_command
from thence.console.pipe import Pipe
from thence.console.session import Halt, Reported, Session
from thence.console.statements import COMMAND
from thence.console.toplevel import run_goal
from thence.errors import Error, Reason, error


def run_console(
    target: Target, client: Client, files: Sequence[Path], timeout: float | None, place: str
) -> int:
    """Returns the exit status. `place` says where the knowledge base is."""
    if target.json or not (sys.stdin.isatty() and sys.stdout.isatty()):
        return _run_script(Session(target, client, Pipe(sys.stdin.buffer), timeout), files)
    from thence.console.completion import Completions
    from thence.console.terminal import Terminal

    terminal = Terminal()
    session = Session(target, client, terminal, timeout)
    terminal.completer = Completions(session)
    click.echo(f"Thence, on {place}. Type :help for help, and halt. to leave.")
    step: Callable[[], object] = partial(session.consult, files) if files else lambda: None
    try:
        while True:
            try:
                went_well = _attempt(session, step)
            except KeyboardInterrupt:
                went_well = False
                click.echo("\n% Cancelled", err=True)
            if not went_well:
                terminal.discard()
            click.echo()
            if (statement := terminal.statement()) is None:
                return 0
            step = partial(_run, session, statement)
    except Halt as halt:
        return halt.status or 0


def _run_script(session: Session, files: Sequence[Path]) -> int:
    if files:
        session.consult(files)
    status = 0
    try:
        while (statement := session.reader.statement()) is not None:
            if not _attempt(session, partial(_run, session, statement)):
                status = ERROR_STATUS
    except Halt as halt:
        return status if halt.status is None else halt.status
    return status


def _run(session: Session, statement: str) -> None:
    if command := COMMAND.match(statement):
        run_command(session, command["name"], command["rest"])
    else:
        run_goal(session, statement.strip())


def _attempt(session: Session, step: Callable[[], object]) -> bool:
    """Whether it ended without an error."""
    try:
        step()
    except Error as fault:
        report_error(fault, session.target.json)
    except click.ClickException as misuse:
        report_error(error(Reason.INVALID_ARGUMENT, misuse.format_message()), session.target.json)
    except Reported:
        pass
    else:
        return True
    return False
