"""Interventions ask more of a model than observations do, and not every model can answer."""

from dataclasses import replace

import numpy as np

from thence.errors import Reason, error
from thence_kb.bayes.families import lower
from thence_kb.bayes.variables import Findings, Variables
from thence_kb.networks.model import Model, Role


def check_interventions(model: Model, variables: Variables, findings: Findings, is_joint: bool) -> None:
    """`is_joint` says whether the model is a joint table, or was made from one."""
    forced = [variable for variable in findings.forced.tolist() if variable not in variables.decisions]
    if forced and is_joint:
        message = "a joint table does not say what causes what, so it cannot answer for an intervention"
        raise error(Reason.INVALID_EVIDENCE, message)
    if forced and variables.decisions and _has_rows_of_zeros(model):
        nodes = dict(model.nodes)
        for variable in forced:
            node = variables.nodes[variable]
            certain = np.arange(len(node.states)) == findings.states[variable]
            nodes[node.name] = replace(node, parents=(), table=certain.astype(np.float64))
        lower(replace(model, nodes=nodes))  # which refuses a row of zeros that can now happen


def _has_rows_of_zeros(model: Model) -> bool:
    tables = (node.table for node in model.nodes.values() if node.role is Role.CHANCE)
    return any(isinstance(table, np.ndarray) and not table.any(axis=-1).all() for table in tables)
