"""The message for any area's drawing."""

from thence.v1 import picture_pb2 as pb
from thence_kb.drawing import Graph


def picture_message(graph: Graph, wanted: pb.PictureFormat.ValueType) -> pb.Picture:
    return pb.Picture(svg="" if wanted == pb.PICTURE_FORMAT_DOT else graph.svg(), dot=graph.dot())
