"""ExplanationService."""

from thence.v1 import explanation_pb2 as pb
from thence_kb.joined import account
from thence_kb.joined.findings import merged
from thence_service.handlers.decision import read_problem
from thence_service.handlers.evidence import findings_goal
from thence_service.handlers.pictures import picture_message
from thence_service.handlers.prolog import step_message
from thence_service.worker.context import Context


def explain(context: Context, request: pb.ExplainRequest) -> pb.ExplainResponse:
    kb, problem, proofs = context.kb, request.problem, []
    if problem.evidence.HasField("goal"):
        proofs = findings_goal(context, problem.evidence.goal).proofs(kb)
        problem.evidence.ClearField("goal")
    diagram, given = read_problem(context, problem)
    findings = [*sorted(given["evidence"].items()), *(finding for finding, _ in proofs)]
    given["evidence"] = merged(kb, problem.network, findings)
    if diagram.lowered.utilities or problem.fixed or problem.HasField("attachment"):
        steps = account.decision_steps(diagram, request.targets, given)
    else:
        known = {name: given[name] for name in ("evidence", "likelihood", "do")}
        steps = account.posterior_steps(kb.network(problem.network), request.targets, known)
    whole = account.joined(steps, [proof for _, proof in proofs])
    return pb.ExplainResponse(
        steps=map(step_message, whole.steps),
        truncated=whole.is_truncated,
        picture=picture_message(whole.graph(), request.picture) if request.picture else None,
    )
