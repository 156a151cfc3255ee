from pathlib import Path

import click

from thence.cli._learning import missing_option, report_lines, stem_of, warn
from thence.cli._table_output import output_option, table_writer
from thence.cli._target import FILE, Target, revision_option, timeout_option, with_target


@click.command(short_help="Label a table's rows by a learned tree or a network.")
@click.argument("files", nargs=-1, type=FILE)
@click.argument("table", type=FILE)
@click.option("--name", help="The classifier. By default, the first file's name.")
@click.option(
    "-t", "--target", "column", help="The variable to predict, for a network that is not naive Bayes."
)
@click.option("--probabilities", is_flag=True, help="Print each class's probability too.")
@output_option
@click.option("--evaluate", is_flag=True, help="Compare with the table's own classes instead.")
@missing_option
@revision_option
@timeout_option
@with_target
def command(
    target: Target,
    files: tuple[Path, ...],
    table: Path,
    name: str | None,
    column: str | None,
    probabilities: bool,
    output: Path | None,
    evaluate: bool,
    missing: tuple[str, ...],
    timeout: float | None,
) -> None:
    """Label each row of a table by a learned tree or a network, as CSV.

    \b
        thence classify churn.pl churn-test.csv
        thence classify --kb shop --name churn churn-test.csv --evaluate
    """
    if not (name or files):
        raise click.UsageError("give the classifier's file before the table, or its --name on a server")
    name = name or stem_of(files[0])
    with target.open(files) as kb:
        if evaluate:
            report = kb.evaluate(name, table, target=column, missing=missing, timeout=timeout)
            warn(report.warnings)
            target.report(report, *report_lines(report))
            return
        labels = kb.classify(
            name,
            table,
            target=column,
            probabilities=probabilities,
            echo=True,
            missing=missing,
            timeout=timeout,
        )
    warn(labels.warnings)
    with table_writer(output, target.json) as write:
        write(labels.columns())
