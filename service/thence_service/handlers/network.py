"""Defining, describing, exporting and drawing networks."""

from collections.abc import Iterator
from dataclasses import replace

from thence.errors import Reason, error
from thence.v1 import content_pb2, node_pb2
from thence.v1 import network_pb2 as pb
from thence.wire.sources import CHUNK_BYTES, chunks, without_content
from thence_kb.edits import PutSource
from thence_kb.networks import model_source
from thence_kb.networks.annotation import annotate
from thence_kb.networks.build import build_model, invalid
from thence_kb.networks.joint import JOINT, build_joint
from thence_kb.networks.model import Model, Node, Role
from thence_kb.networks.picture import picture
from thence_service.handlers.content import outcome_message
from thence_service.handlers.evidence import engine_evidence
from thence_service.handlers.nodes import node_message, read_declaration, read_nodes, read_table
from thence_service.handlers.pictures import picture_message
from thence_service.worker.context import Context

_EXTENSIONS = {
    pb.NETWORK_FORMAT_UNSPECIFIED: ".yaml",
    pb.NETWORK_FORMAT_YAML: ".yaml",
    pb.NETWORK_FORMAT_BIF: ".bif",
    pb.NETWORK_FORMAT_XMLBIF: ".bifxml",
    pb.NETWORK_FORMAT_HUGIN: ".net",
    pb.NETWORK_FORMAT_XDSL: ".xdsl",
    pb.NETWORK_FORMAT_NETICA: ".dne",
    pb.NETWORK_FORMAT_UAI: ".uai",
}


def define_network(context: Context, request: pb.DefineNetworkRequest) -> pb.DefineNetworkResponse:
    base = context.kb.model(request.extending) if request.extending else Model("", {}, ())
    added = read_nodes(request.nodes, base.nodes)
    replaced = {node.name for node in added}
    nodes = [*(node for name, node in base.nodes.items() if name not in replaced), *added]
    decisions = {node.name for node in nodes if node.role is Role.DECISION}
    order = request.decision_order or (base.decision_order if decisions == set(base.decision_order) else ())
    # Lines of the base's file would point away from the fault, which is in this request.
    model = build_model(
        request.network, (replace(node, position=None) for node in nodes), decision_order=order
    )
    return pb.DefineNetworkResponse(outcome=_store(context, model))


def define_joint(context: Context, request: pb.DefineJointRequest) -> pb.DefineJointResponse:
    variables = [read_declaration(message) for message in request.variables]
    for variable, message in zip(variables, request.variables, strict=True):
        if message.parents or message.WhichOneof("kind"):
            raise invalid(variable, f"{variable.name} is in a joint table, so it has no parents or kind")
    table = read_table(Node(JOINT, ()), variables, request.table)
    return pb.DefineJointResponse(outcome=_store(context, build_joint(request.network, variables, table)))


def list_networks(context: Context, request: pb.ListNetworksRequest) -> pb.ListNetworksResponse:
    return pb.ListNetworksResponse(names=context.kb.network_names)


def describe_network(
    context: Context, request: pb.DescribeNetworkRequest
) -> Iterator[pb.DescribeNetworkResponse]:
    model, source = context.kb.model(request.network), context.kb.network_source(request.network)
    for page in _pages(node_message(node, model, request.with_tables) for node in model.nodes.values()):
        yield pb.DescribeNetworkResponse(
            source=source, nodes=page, decision_order=model.decision_order, is_joint=model.is_joint
        )


def export_network(context: Context, request: pb.ExportNetworkRequest) -> Iterator[pb.ExportNetworkResponse]:
    if request.format not in _EXTENSIONS:
        raise error(Reason.UNKNOWN_OPTION, f"unknown network format: {request.format}")
    source = model_source(context.kb.model(request.network), _EXTENSIONS[request.format])
    yield pb.ExportNetworkResponse(source=without_content(source))
    yield from (pb.ExportNetworkResponse(more_content=chunk) for chunk in chunks(source.content))


def draw_network(context: Context, request: pb.DrawNetworkRequest) -> pb.DrawNetworkResponse:
    given = engine_evidence(context, request.network, request.evidence)
    annotations = annotate(context.kb, request.network, request.around, not request.without_bars, **given)
    graph = picture(context.kb.model(request.network), annotations, request.around)
    return pb.DrawNetworkResponse(picture=picture_message(graph, request.format))


def _store(context: Context, model: Model) -> content_pb2.WriteOutcome:
    if not model.name:
        raise error(Reason.INVALID_ARGUMENT, "a network needs a name")
    return outcome_message(context.write([PutSource(model_source(model, ".yaml"))]))


def _pages(nodes: Iterator[node_pb2.Node]) -> Iterator[list[node_pb2.Node]]:
    page: list[node_pb2.Node] = []
    size = 0
    for node in nodes:
        if page and size + node.ByteSize() > CHUNK_BYTES:
            yield page
            page, size = [], 0
        page.append(node)
        size += node.ByteSize()
    yield page
