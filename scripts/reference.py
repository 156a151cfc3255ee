"""The API reference, from the protos' own comments."""

from collections.abc import Iterator

from google.protobuf import descriptor_pb2 as pb

_HEAD = """# API reference

Generated from [protos/thence/v1](../protos/thence/v1) by `scripts/generate.py`.
[Other languages](other-languages.md) shows how to call it.
"""
_File, _Message, _Field = pb.FileDescriptorProto, pb.DescriptorProto, pb.FieldDescriptorProto


def reference(descriptors: bytes) -> str:
    files = sorted(pb.FileDescriptorSet.FromString(descriptors).file, key=lambda f: (not f.service, f.name))
    return "\n".join([_HEAD, *(line for file in files for line in _Page(file).lines())])


class _Page:
    def __init__(self, file: _File) -> None:
        self._file = file
        self._comments = {tuple(at.path): at.leading_comments for at in file.source_code_info.location}

    def lines(self) -> Iterator[str]:
        yield f"## {self._file.name.rpartition('/')[2]}\n"
        for number, service in enumerate(self._file.service):
            rows = [
                (m.name, _link(m.input_type, m.client_streaming), _link(m.output_type, m.server_streaming))
                for m in service.method
            ]
            path = (_File.SERVICE_FIELD_NUMBER, number)
            yield from self._section(service.name, path, ("method", "request", "response"), rows)
        for number, message in enumerate(self._file.message_type):
            yield from self._message(message, (_File.MESSAGE_TYPE_FIELD_NUMBER, number))
        for number, enum in enumerate(self._file.enum_type):
            yield from self._enum(enum, (_File.ENUM_TYPE_FIELD_NUMBER, number))

    def _message(self, message: _Message, path: tuple[int, ...]) -> Iterator[str]:
        rows = [(f"`{field.name}`", _type(field, message)) for field in message.field]
        yield from self._section(message.name, path, ("field", "type"), rows)
        for number, nested in enumerate(message.nested_type):
            if not nested.options.map_entry:
                yield from self._message(nested, (*path, _Message.NESTED_TYPE_FIELD_NUMBER, number))
        for number, enum in enumerate(message.enum_type):
            yield from self._enum(enum, (*path, _Message.ENUM_TYPE_FIELD_NUMBER, number))

    def _enum(self, enum: pb.EnumDescriptorProto, path: tuple[int, ...]) -> Iterator[str]:
        return self._section(enum.name, path, ("value",), [(f"`{value.name}`",) for value in enum.value])

    def _section(
        self, name: str, path: tuple[int, ...], header: tuple[str, ...], rows: list
    ) -> Iterator[str]:
        yield f"### {name}\n\n{self._comment(path)}\n"
        if rows:
            yield f"| {' | '.join(header)} | meaning |\n|{' --- |' * (len(header) + 1)}"
            # Methods, fields and enum values are each field 2 of their descriptor.
            for number, row in enumerate(rows):
                meaning = self._comment((*path, 2, number)).replace("|", "\\|")
                yield f"| {' | '.join(row)} | {meaning} |"
            yield ""

    def _comment(self, path: tuple[int, ...]) -> str:
        return " ".join(self._comments.get(path, "").split())


def _type(field: _Field, message: _Message) -> str:
    for entry in message.nested_type:
        if entry.options.map_entry and field.type_name.endswith(f".{entry.name}"):
            return "map of " + " to ".join(_type(part, entry) for part in entry.field)
    name = _link(field.type_name) if field.type_name else _Field.Type.Name(field.type)[5:].lower()
    if field.proto3_optional:
        return f"optional {name}"
    if field.HasField("oneof_index"):
        return f"{name}, one of `{message.oneof_decl[field.oneof_index].name}`"
    return f"repeated {name}" if field.label == _Field.LABEL_REPEATED else name


def _link(full_name: str, is_stream: bool = False) -> str:
    name = full_name.rpartition(".")[2]
    link = f"[{name}](#{name.lower()})" if full_name.startswith(".thence.") else full_name[1:]
    return f"stream of {link}" if is_stream else link
