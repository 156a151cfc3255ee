"""Many questions in one call."""

import copy
from collections.abc import Callable, Iterable
from typing import Any

from thence.calls import Call, Handle, Mode, NetworkHandle, rpc
from thence.errors import Reason, error
from thence.v1.bayes_pb2 import InferBatchRequest
from thence.v1.common_pb2 import Scope
from thence.v1.decision_pb2 import DecideBatchRequest
from thence.v1.probability_pb2 import ProbabilityBatchRequest
from thence.wire.errors import read_item_error

# For the request of each single question: the batch that takes it, and its field there.
_KINDS: dict[Any, tuple[Any, str]] = {
    field.message_type: (batch, field.name)
    for batch in (InferBatchRequest, DecideBatchRequest, ProbabilityBatchRequest)
    for field in batch.Question.DESCRIPTOR.fields
}


class BatchMethods(NetworkHandle[Mode]):
    @rpc
    def batch(
        self, questions: Callable[[Any], Iterable[Any]], *, timeout: float | None = None
    ) -> Call[list[Any]]:
        """Many questions in one call, as in `batch(lambda ask: [ask.most_probable(case) for case in cases])`.

        The answers come in order, with a `thence.Error` in place of each that failed.
        """
        return batch_call(self, self._scope(timeout), questions)


def batch_call(
    handle: Handle[Any], scope: Scope, questions: Callable[[Any], Iterable[Any]]
) -> Call[list[Any]]:
    """One call for all that `questions` asks of a stand-in for the handle."""
    ask: Any = copy.copy(handle)
    ask._transport = _Unsent()
    calls, answers = list(questions(ask)), list[Any]()
    request = (_kind(calls[0])[0] if calls else InferBatchRequest)(scope=scope)
    for call in calls:
        batch, field = _kind(call)
        if not isinstance(request, batch):
            raise error(Reason.INVALID_ARGUMENT, "a batch asks about probabilities or decisions, not both")
        call.request.ClearField("scope")
        request.questions.add(**{field: call.request})
    return Call(
        request,
        lambda _: list(map(_read_answer, calls, answers)),
        lambda page: answers.extend(page.answers),
    )


class _Unsent:
    """A transport that hands each call back."""

    def call(self, call: object) -> object:
        return call

    stream = call


def _kind(call: Any) -> tuple[Any, str]:
    if kind := _KINDS.get(getattr(getattr(call, "request", None), "DESCRIPTOR", None)):
        return kind
    raise error(
        Reason.INVALID_ARGUMENT, "a batch takes single questions, each put to the function's argument"
    )


def _read_answer(call: Call[Any], answer: Any) -> Any:
    kind = answer.WhichOneof("kind")
    return read_item_error(answer.error) if kind == "error" else call.read(getattr(answer, kind))
