"""DecisionService."""

import math
from collections.abc import Callable, Iterator
from functools import lru_cache
from typing import TYPE_CHECKING, Any

import numpy as np

from thence.sources import Source
from thence.v1 import decision_pb2 as pb
from thence.v1.bayes_pb2 import Domain
from thence.wire.errors import item_error_message
from thence.wire.strategies import outcome_message, policy_message, working_message
from thence_kb import decision
from thence_kb.decision import Diagram, Information, Solution
from thence_service.handlers.batches import answer_pages
from thence_service.handlers.evidence import engine_evidence
from thence_service.handlers.nodes import read_nodes
from thence_service.worker.context import Context

if TYPE_CHECKING:
    from thence_kb.bayes.scoring import Scores

_MOST_UTILITIES_UNASKED = 100_000
_UTILITIES_PER_PAGE = 50_000
_ATTACHMENTS_KEPT = 8


def decide(context: Context, request: pb.DecideRequest) -> pb.DecideResponse:
    diagram, given = read_problem(context, request.problem)
    solution = diagram.decide(**given)
    response = pb.DecideResponse(solution=_solution(solution))
    room = _MOST_UTILITIES_UNASKED
    for policy in solution.policy.values() if request.include_policies else ():
        rows = len(policy) if len(policy.utilities) <= room else 0
        room -= rows * len(policy.options)
        response.policies.append(policy_message(policy, 0, rows))
    if request.include_working:
        response.working.extend(map(working_message, decision.working(solution)))
    if request.include_distribution:
        utilities, probabilities = decision.distribution(solution, request.resolution)
        response.distribution.utilities.extend(utilities)
        response.distribution.probabilities.extend(probabilities)
    return response


def read_policy(context: Context, request: pb.ReadPolicyRequest) -> Iterator[pb.ReadPolicyResponse]:
    diagram, given = read_problem(context, request.problem)
    policy = diagram.policy(request.decision, **given)
    rows = math.ceil(_UTILITIES_PER_PAGE / len(policy.options))
    for first in range(0, len(policy), rows):
        yield pb.ReadPolicyResponse(policy=policy_message(policy, first, first + rows))


def value_of_information(
    context: Context, request: pb.ValueOfInformationRequest
) -> pb.ValueOfInformationResponse:
    diagram, given = read_problem(context, request.problem)
    found = diagram.information(request.variables, before=request.before or None, **given)
    response = pb.ValueOfInformationResponse(
        solution=_solution(found.solution), information=_information(diagram, found, request.include_outcomes)
    )
    if request.include_outcomes:
        rows = len(found.policy) if len(found.policy.utilities) <= _MOST_UTILITIES_UNASKED else 0
        response.policy.CopyFrom(policy_message(found.policy, 0, rows))
    return response


def rank_observations(context: Context, request: pb.RankObservationsRequest) -> pb.RankObservationsResponse:
    diagram, given = read_problem(context, request.problem)
    ranking = diagram.rank_observations(
        costs=request.costs, among=request.among or None, before=request.before or None, **given
    )
    return pb.RankObservationsResponse(
        solution=_solution(ranking.solution),
        observations=[
            _information(diagram, found, request.include_outcomes) for found in ranking.observations
        ],
        next=ranking.next or "",
    )


def decide_table(
    context: Context, requests: Iterator[pb.DecideTableRequest]
) -> Iterator[pb.DecideTableResponse]:
    from thence_kb.bayes.scoring import count_cases  # the table readers are slow to import
    from thence_kb.decision import cases
    from thence_service.handlers.row_streams import received_tables

    options = next(requests)
    diagram, given = read_problem(context, options.problem)
    given |= {"ignore": options.ignored_columns, "echo": options.echo_other_columns}
    done = 0
    for table in received_tables(options, requests):
        total = done + count_cases(table) if options.count_rows else 0
        for scores in cases.decide_table(diagram, table, **given):
            page = _table_page(diagram, scores)
            page.first_row, page.total_rows = done, total
            done += len(page.choices)
            yield page


def decide_batch(context: Context, request: pb.DecideBatchRequest) -> Iterator[pb.DecideBatchResponse]:
    return answer_pages(context, request.questions, pb.DecideBatchResponse, globals())


def read_problem(context: Context, message: pb.DecisionProblem) -> tuple[Diagram, dict[str, Any]]:
    """The diagram, and the arguments that every question on it takes."""
    diagram = context.kb.diagram(message.network)
    if message.HasField("attachment"):
        attached = context.kb.derived(context.kb.network_source(message.network), _attachment_cache)
        diagram = attached(diagram, message.attachment.SerializeToString(deterministic=True))
    given = {"fixed": dict(message.fixed), "order": message.order, "limited_memory": message.limited_memory}
    return diagram, {**engine_evidence(context, message.network, message.evidence), **given}


def _attachment_cache(_: Source) -> Callable[[Diagram, bytes], Diagram]:
    """Keeps the plans for a network's latest attachments until the network changes."""
    return lru_cache(_ATTACHMENTS_KEPT)(_attached)


def _attached(diagram: Diagram, serialized: bytes) -> Diagram:
    attachment = pb.Attachment.FromString(serialized)
    nodes = read_nodes(attachment.nodes, diagram.model.nodes)
    if attachment.utility_tables:
        from thence_kb.decision.utility_tables import read_utility  # the table readers are slow to import

        known = {**diagram.model.nodes, **{node.name: node for node in nodes}}
        nodes += [read_utility(Source(file.name, file.content), known) for file in attachment.utility_tables]
    return diagram.attach(nodes)


def _solution(solution: Solution) -> pb.DecisionSolution:
    return pb.DecisionSolution(
        expected_utility=solution.expected_utility,
        is_optimal=solution.is_optimal,
        decision=solution.decision or "",
        options=[pb.OptionUtility(option=name, expected_utility=x) for name, x in solution.options.items()],
        best=[] if solution.best is None else [solution.best, *solution.ties],
        awaiting=solution.awaiting,
    )


def _information(diagram: Diagram, found: Information, with_outcomes: bool) -> pb.Information:
    return pb.Information(
        variables=found.variables,
        before=Domain(variable=found.before, states=diagram.model.nodes[found.before].states),
        value=found.value,
        cost=found.cost,
        is_optimal=found.is_optimal,
        outcomes=map(outcome_message, found.outcomes if with_outcomes else ()),
    )


def _table_page(diagram: Diagram, scores: "Scores") -> pb.DecideTableResponse:
    from thence_kb.decision.cases import CHOICE, DECISION, IS_OPTIMAL, OPTIONS, UTILITY

    numbers = scores.probabilities
    variables, choices = np.nan_to_num(numbers[:, [DECISION, CHOICE]], nan=-1).astype(int).T
    decisions, utilities = sorted(diagram.lowered.graph.decisions), numbers[:, OPTIONS:]
    page = pb.DecideTableResponse(
        next_decisions=np.where(variables < 0, -1, np.searchsorted(decisions, variables)).tolist(),
        choices=choices.tolist(),
        expected_utilities=numbers[:, UTILITY].tolist(),
        option_utilities=utilities[~np.isnan(utilities)].tolist(),
        unproven_rows=np.flatnonzero(numbers[:, IS_OPTIMAL] == 0).tolist(),
    )
    for node in map(diagram.lowered.variables.nodes.__getitem__, decisions):
        page.decisions.add(variable=node.name, states=node.states)
    for row, fault in scores.errors.items():
        page.errors.add(row=row, error=item_error_message(fault))
    for name, cells in scores.other_columns.items():
        page.other_columns.add(name=name, cells=cells)
    return page
