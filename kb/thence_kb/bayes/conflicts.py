"""Saying which findings make evidence impossible."""

from thence.errors import Error, Reason, error
from thence_kb import budget
from thence_kb.bayes.pruning import Pruner
from thence_kb.bayes.variables import Findings, Variables

_MOST_TRIALS = 200
_MOST_NAMED = 8


def impossible_evidence(variables: Variables, pruner: Pruner, findings: Findings) -> Error:
    """An error that names observations which cannot all hold, and as few as a short search can leave."""
    forced = set(findings.forced.tolist())
    observed = [v for v in range(len(variables.nodes)) if findings.states[v] >= 0 and v not in forced]
    culprits = _fewest(pruner, findings, observed)

    def finding(variable: int) -> str:
        return f"{variables.names[variable]}={variables.nodes[variable].states[findings.states[variable]]}"

    parts = [finding(variable) for variable in culprits]
    parts += [f"do({finding(variable)})" for variable in sorted(forced)]
    parts += [
        f"the likelihood of {variables.names[v]}" for v, weights in findings.weights if not weights.all()
    ]
    if len(parts) > _MOST_NAMED:
        parts[_MOST_NAMED:] = [f"{len(parts) - _MOST_NAMED} more"]
    fault = (
        f"{', '.join(parts[:-1])} and {parts[-1]} cannot hold together"
        if parts[1:]
        else f"{''.join(parts)} has probability 0"
    )
    names = ",".join(variables.names[variable] for variable in culprits[:_MOST_NAMED])
    return error(Reason.IMPOSSIBLE_EVIDENCE, f"the evidence is impossible: {fault}", variables=names)


def _fewest(pruner: Pruner, findings: Findings, observed: list[int]) -> list[int]:
    """Drop observations, in runs and then one by one, for as long as the rest stay impossible."""
    states, pending = findings.states, [observed]
    for _ in range(_MOST_TRIALS):
        if not pending:
            break
        budget.check()
        run, trial = pending.pop(), states.copy()
        trial[run] = -1
        if pruner.is_plainly_impossible(findings._replace(states=trial)):
            states = trial
        elif len(run) > 1:
            pending += [run[: len(run) // 2], run[len(run) // 2 :]]
    return [variable for variable in observed if states[variable] >= 0]
