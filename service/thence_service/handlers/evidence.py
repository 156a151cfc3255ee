"""Evidence from a request, as the keyword arguments that the engines take."""

from thence.errors import Reason, error
from thence.evidence import Findings
from thence.v1 import evidence_pb2 as pb
from thence_service.worker.context import Context


def engine_evidence(context: Context, message: pb.Evidence) -> Findings:
    likelihood = {name: _weights(name, weights) for name, weights in message.likelihoods.items()}
    return Findings(evidence=dict(message.observed), likelihood=likelihood, do=dict(message.interventions))


def _weights(name: str, message: pb.Likelihood) -> dict[str, float] | list[float]:
    if message.weights and message.weights_in_order:
        raise error(Reason.INVALID_EVIDENCE, f"the likelihood of {name} is given both by state and in order")
    return dict(message.weights) or list(message.weights_in_order)
