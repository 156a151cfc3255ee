"""Choosing the network that a command is about."""

import click

import thence
from thence.errors import Reason, error

network_option = click.option("-n", "--network", metavar="NAME", help="Needed only if there are several.")


def chosen_network(kb: "thence.KnowledgeBase", name: str | None) -> "thence.Network":
    if name is not None:
        return kb.network(name)
    names = kb.networks()
    if not names:
        raise error(Reason.UNKNOWN_MODEL, "there is no network; give a file that holds one")
    if len(names) > 1:
        raise error(Reason.INVALID_ARGUMENT, f"choose a network with --network: {', '.join(names)}")
    return kb.network(names[0])
