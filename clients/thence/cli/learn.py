import click

from thence.cli._learn_counts import formulas, hypotheses
from thence.cli._learn_tables import naive_bayes, network, tree


@click.group(commands=[tree, naive_bayes, network, formulas, hypotheses])
def command() -> None:
    """Learn a tree, a network or a few parameters from data.

    With --server or --kb, what is learned is stored there. Otherwise it is printed, or written to --output.
    """
