from pathlib import Path

import click

from thence.cli._target import FILE, Target, store_option, with_target


@click.command(short_help="Save all knowledge bases and tokens in one file.")
@click.argument("file", type=FILE)
@store_option
@with_target
def command(target: Target, file: Path, store: str | None) -> None:
    """Save every knowledge base, with its history and the tokens' hashes, in a new file."""
    with target.connect(store=store) as client:
        client.backup(file)
    target.report({"file": file}, f"saved {file}")
