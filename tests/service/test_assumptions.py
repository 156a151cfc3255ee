"""A reader cannot assume their own conclusion, through any field of any method."""

from types import SimpleNamespace

import grpc
import pytest

import thence
from tests.service.servers import Server
from thence.wire.methods import METHODS

NETWORK = "umbrella"
RULES = """
:- dynamic badge/1, banned/1.
staff(ann). banned(eve).
may_enter(X) :- (staff(X) ; badge(X)), \\+ banned(X).
seen('Forecast', rainy) :- may_enter(bob).
"""
GOALS = {"FindingsGoal": "seen(V, S)"}


def routes(message, seen=()):
    """Each chain of fields that leads from a message to assumptions."""
    for field in message.fields:
        if field.name.startswith("assum") and field.name != "assumable":
            yield (field,)
        elif field.message_type and field.message_type not in seen:
            yield from ((field, *rest) for rest in routes(field.message_type, (*seen, message)))


def fill(message, route, fact):
    """Just enough of a question to reach the assumption at the end of the route."""
    field, *rest = route
    names, goal = message.DESCRIPTOR.fields_by_name, GOALS.get(message.DESCRIPTOR.name, "may_enter(bob)")
    for name, value in {"network": NETWORK, "text": goal, "goal": goal, "goals": goal}.items():
        if name in names and names[name] is not field:
            put(message, names[name], value)
    if message.DESCRIPTOR.name == "AskBatchRequest":
        message.questions.add(goal=goal)
    if rest:
        inner = getattr(message, field.name)
        fill(inner.add() if field.is_repeated else inner, rest, fact)
    else:
        put(message, field, fact)


def put(message, field, text):
    value = getattr(message, field.name)
    if field.message_type is None:
        value.append(text) if field.is_repeated else setattr(message, field.name, text)
    elif field.message_type.name == "Statement":
        (value.add() if field.is_repeated else value).text = text.removesuffix(".")


ROUTES = {
    ".".join([method.name, *(field.name for field in route)]): (method, route)
    for method in METHODS.values()
    if not method.writes
    for route in routes(method.request.DESCRIPTOR)
}


@pytest.fixture(scope="module")
def reader(tmp_path_factory, cli, examples):
    store = tmp_path_factory.mktemp("store")
    root = cli("token", "create", "root", "--role", "admin", "--store", store).stdout.strip()
    with Server(store, "--require-tokens") as server, server.connect(token=root) as admin:
        owned = admin.create("doors")
        owned.load(thence.Source.from_text("doors.pl", RULES), examples / f"{NETWORK}.yaml")
        owned.limit_assumptions(["badge/1"])
        secret = admin.create_token("reader", "read").secret
        with server.connect(token=secret) as client:
            yield SimpleNamespace(kb=client.kb("doors"), server=server, secret=secret)


@pytest.mark.parametrize(("method", "route"), ROUTES.values(), ids=ROUTES)
def test_every_field_of_assumptions_is_limited(reader, method, route):
    request = method.request(scope={"knowledge_base": "doors"})
    fill(request, route, "staff(bob).")
    with grpc.insecure_channel(reader.server.address) as channel:
        send = getattr(channel, method.shape)(
            method.path, type(request).SerializeToString, method.response.FromString
        )
        try:
            sent = iter([request]) if method.takes_stream else request
            responses = send(sent, metadata=[("authorization", f"Bearer {reader.secret}")])
            outcome = str(list(responses) if method.gives_stream else responses)
        except grpc.RpcError as failure:
            outcome = str(failure.trailing_metadata())
    assert "FORBIDDEN_ASSUMPTION" in outcome


@pytest.mark.parametrize(
    ("goal", "assuming"),
    [
        ("retract(banned(eve)), may_enter(eve)", "badge(eve)."),
        ("retractall(banned(_)), may_enter(eve)", "badge(eve)."),
        ("abolish(banned/1), dynamic(banned/1), may_enter(eve)", "badge(eve)."),
        ("clause(banned(eve), _, Reference), erase(Reference), may_enter(eve)", "badge(eve)."),
        ("may_enter(eve)", "badge(eve) :- retractall(banned(_))."),
        ("may_enter(bob)", "kb:staff(bob)."),
        ("may_enter(bob)", "term_expansion(badge(X), staff(X)). badge(bob)."),
        ("may_enter(bob)", "0.5::badge(ann); 0.5::staff(bob)."),
        ("may_enter(bob)", "staff(bob) => true."),
        ("probability((assertz(staff(bob)), may_enter(bob)), _)", ""),
        ("probability(true, _), assertz(staff(bob)), may_enter(bob)", ""),
        ("G =.. [asserta, staff(bob)], call(G), may_enter(bob)", ""),
    ],
)
def test_roundabout_assumptions_are_refused(reader, goal, assuming):
    with pytest.raises((thence.Forbidden, thence.InvalidInput)):
        list(reader.kb.ask(goal, assuming=assuming))
    assert [row["X"] for row in reader.kb.ask("may_enter(X)", assuming="badge(eve).")] == ["ann"]


def test_other_engines_are_bound_too(reader):
    attempts = [
        lambda: reader.kb.probabilities("may_enter(bob)", evidence={"staff(bob)": True}),
        lambda: reader.kb.prove("staff(bob)", assuming="bob = ann"),
        lambda: reader.kb.why("assertz(staff(bob)), may_enter(bob)"),
    ]
    for attempt in attempts:
        with pytest.raises(thence.Forbidden):
            attempt()


def test_a_check_leaves_nothing_behind(reader):
    reader.kb.check(thence.Edits().tell("staff(bob). :- assertz(staff(bob))."))
    assert not reader.kb.ask("may_enter(bob)")
