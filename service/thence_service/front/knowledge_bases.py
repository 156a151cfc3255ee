"""KnowledgeBaseService, which needs only the store."""

import re
import threading
from collections.abc import Iterator

from thence.errors import Reason, error
from thence.v1 import knowledge_base_pb2 as pb
from thence_service.front.access import Gate, named_base, visible_bases
from thence_service.front.call import Call
from thence_service.front.pool import Pool
from thence_service.limits import Limits
from thence_service.store.bases import Base, Bases, Commit

_PAGE = 500
# A notice can be lost while the store restarts, so watchers also look for themselves.
_POLL_SECONDS = 1.0
_PREDICATE = re.compile(r"(.+)/\d+")


class KnowledgeBaseService:
    def __init__(
        self, bases: Bases, pool: Pool, gate: Gate, limits: Limits, closing: threading.Event
    ) -> None:
        self._bases = bases
        self._pool = pool
        self._gate = gate
        self._closing = closing
        self._watchers = threading.Semaphore(limits.requests // 2)

    def create_knowledge_base(
        self, call: Call, request: pb.CreateKnowledgeBaseRequest
    ) -> pb.CreateKnowledgeBaseResponse:
        base = self._bases.create(request.name)
        if base is None and not request.allow_existing:
            raise error(
                Reason.NAME_TAKEN, f"there is a knowledge base {request.name!r} already", name=request.name
            )
        return pb.CreateKnowledgeBaseResponse(knowledge_base=_describe(base or named_base(call, self._bases)))

    def get_knowledge_base(self, call: Call, _: pb.GetKnowledgeBaseRequest) -> pb.GetKnowledgeBaseResponse:
        return pb.GetKnowledgeBaseResponse(knowledge_base=_describe(named_base(call, self._bases)))

    def list_knowledge_bases(
        self, call: Call, _: pb.ListKnowledgeBasesRequest
    ) -> pb.ListKnowledgeBasesResponse:
        return pb.ListKnowledgeBasesResponse(knowledge_bases=map(_describe, visible_bases(call, self._bases)))

    def drop_knowledge_base(self, call: Call, _: pb.DropKnowledgeBaseRequest) -> pb.DropKnowledgeBaseResponse:
        base = named_base(call, self._bases)
        self._bases.drop(base)
        self._pool.forget(base)
        return pb.DropKnowledgeBaseResponse()

    def limit_assumptions(
        self, call: Call, request: pb.LimitAssumptionsRequest
    ) -> pb.LimitAssumptionsResponse:
        for predicate in request.assumable.predicates:
            if not _PREDICATE.fullmatch(predicate):
                raise error(Reason.INVALID_ARGUMENT, f"write a predicate as name/arity, not {predicate!r}")
        predicates = request.assumable.predicates if request.HasField("assumable") else None
        self._bases.limit_assumptions(named_base(call, self._bases), predicates)
        return pb.LimitAssumptionsResponse()

    def history(self, call: Call, request: pb.HistoryRequest) -> Iterator[pb.HistoryResponse]:
        for commits in self._pages(named_base(call, self._bases), request.after_revision):
            yield pb.HistoryResponse(revision=commits[-1].revision, commits=commits)

    def watch(self, call: Call, request: pb.WatchRequest) -> Iterator[pb.WatchResponse]:
        base = named_base(call, self._bases)
        seen = request.after_revision if request.HasField("after_revision") else base.revision
        base.check_revision(seen)
        if not self._watchers.acquire(blocking=False):
            raise error(Reason.OVERLOADED, "too many watches are open on this server")
        try:
            yield pb.WatchResponse(revision=seen)
            for latest in self._changes(call, base):
                for commits in self._pages(latest, seen):
                    seen = commits[-1].revision
                    yield pb.WatchResponse(revision=seen, commits=commits)
        finally:
            self._watchers.release()

    def _changes(self, call: Call, base: Base) -> Iterator[Base]:
        """The knowledge base now, and again whenever it may have changed."""
        with self._bases.watching(base) as changed:
            call.when_over(changed.set)
            while not self._closing.is_set():
                changed.clear()
                call.check()
                self._gate.admit(call)  # a revoked token ends its watches
                yield self._bases.latest(base)
                changed.wait(_POLL_SECONDS)
        raise error(
            Reason.UNAVAILABLE, "the server is shutting down; watch again after the last revision seen"
        )

    def _pages(self, base: Base, after: int) -> Iterator[list[pb.Commit]]:
        while after < base.revision and (commits := self._bases.commits(base, after, _PAGE)):
            after = commits[-1].revision
            yield [_commit_message(commit) for commit in commits]
        if after < base.revision:
            self._bases.latest(base)  # raises, since only a drop takes commits away


def _describe(base: Base) -> pb.KnowledgeBase:
    assumable = None if base.assumable is None else pb.Assumable(predicates=base.assumable)
    return pb.KnowledgeBase(name=base.name, revision=base.revision, assumable=assumable)


def _commit_message(commit: Commit) -> pb.Commit:
    message = pb.Commit(revision=commit.revision, author=commit.author, edits=commit.edits)
    message.time.FromMicroseconds(commit.microseconds)
    return message
