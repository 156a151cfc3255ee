"""Answering many questions in one call."""

from collections.abc import Callable, Iterable, Iterator, Mapping
from typing import Any, TypeVar

from thence.errors import Error, Reason, error
from thence.wire.errors import item_error_message
from thence_kb import budget
from thence_service.worker.context import Context

Page = TypeVar("Page", bound=Any)
_PAGE_BYTES = 1 << 20


def answer_pages(
    context: Context, questions: Iterable[Any], new_page: Callable[[], Page], handlers: Mapping[str, Any]
) -> Iterator[Page]:
    """A question's `kind` names both its handler and the field of its answer."""
    page, size = new_page(), 0
    for question in questions:
        budget.check()
        if size > _PAGE_BYTES:
            yield page
            page, size = new_page(), 0
        size += page.answers.add(**_answer(context, question, handlers)).ByteSize()
    yield page


def _answer(context: Context, question: Any, handlers: Mapping[str, Any]) -> dict[str, Any]:
    try:
        if not (kind := question.WhichOneof("kind")):
            raise error(Reason.INVALID_ARGUMENT, "the question is empty")
        response = handlers[kind](context, getattr(question, kind))
    except Error as fault:
        budget.check()  # running out of time ends the whole batch
        return {"error": item_error_message(fault)}
    response.revision = context.revision
    return {kind: response}
