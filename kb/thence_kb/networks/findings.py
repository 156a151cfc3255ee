"""Asking the engines for what a network's picture shows."""

import math
from collections.abc import Collection
from dataclasses import replace
from typing import Any

from thence.errors import Error, Reason
from thence_kb.knowledge_base import KnowledgeBase
from thence_kb.networks.model import Role
from thence_kb.networks.picture import Findings, shown_nodes

# The arcs are still worth seeing when these stop the numbers.
_NO_BARS = {
    Reason.TOO_LARGE: "No bars: exact inference would not fit in memory",
    Reason.DECISION_ORDER_NEEDED: "No expected utilities: the order of the decisions is not settled",
}


def findings_to_show(
    kb: KnowledgeBase, name: str, around: Collection[str], with_bars: bool, **given: Any
) -> Findings:
    """`given` holds the `evidence`, `likelihood` and `do` of a query."""
    findings = _marks(kb, name, given) if any(given.values()) else Findings()
    if not with_bars:
        return findings
    model = kb.model(name)
    try:
        if all(node.role is Role.CHANCE for node in model.nodes.values()):
            posterior = kb.network(name).posterior(shown_nodes(model, around), **given)
            caption = _evidence_caption(posterior.log_evidence) if findings.observed else ""
            return replace(findings, posteriors=posterior, caption="" if findings.weighted else caption)
        findings = replace(findings, posteriors=kb.network(name).posterior(**given))
        return findings
    except Error as fault:
        if fault.reason not in _NO_BARS:
            raise
        return replace(findings, caption=_NO_BARS[fault.reason])


def _marks(kb: KnowledgeBase, name: str, given: dict[str, Any]) -> Findings:
    variables = kb.network(name).variables
    resolved = variables.findings(**given)
    states = {
        node.name: node.states[state]
        for node, state in zip(variables.nodes, resolved.states.tolist(), strict=False)
        if state >= 0
    }
    intervened = {variables.names[number]: states.pop(variables.names[number]) for number in resolved.forced}
    return Findings(observed=states, intervened=intervened, weighted=set(given.get("likelihood") or ()))


def _evidence_caption(log_evidence: float) -> str:
    if log_evidence < -700:
        return f"ln P(evidence) = {log_evidence:.5g}"
    return f"P(evidence) = {math.exp(log_evidence):.3g}"
