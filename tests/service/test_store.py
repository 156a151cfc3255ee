"""The conformance suite: both stores against a plain model that keeps every revision whole."""

import sqlite3
from contextlib import closing
from uuid import uuid4

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import thence
from thence import Source
from thence_kb.edits import Change
from thence_service.store import open_database
from thence_service.store.bases import Bases, Receipt
from thence_service.store.tokens import Tokens

names = st.sampled_from(["a.pl", "b.pl", "it's?.pl", "100%.bif", "told/1", "ü.fol"])
companions = st.lists(st.builds(Source, st.just("Axioms/x.ax"), st.binary(max_size=4)), max_size=2).map(tuple)
sources = st.builds(Source, names, st.binary(max_size=8), companions)
steps = st.tuples(st.sets(names, max_size=2), st.lists(sources, max_size=3, unique_by=lambda s: s.name))


@pytest.fixture(scope="module")
def database(new_store, kind):
    with closing(open_database(new_store(kind))) as database:
        yield database


@pytest.fixture(scope="module")
def bases(database):
    return Bases(database)


def applied(state, change):
    state = dict(state)
    for name in change.removed:
        del state[name]
    return state | {source.name: source for source in change.put}


@settings(max_examples=25)
@given(history=st.lists(steps, max_size=7))
def test_the_change_between_any_two_revisions_leads_from_one_to_the_other(bases, history):
    base, states = bases.create(uuid4().hex), [{}]
    for removed, put in history:
        change = Change(tuple(name for name in sorted(removed) if name in states[-1]), tuple(put))
        bases.commit(bases.latest(base), change, "", [], None)
        states.append(applied(states[-1], change))
    for end, expected in enumerate(states):
        for start in range(end + 1):
            assert list(applied(states[start], bases.change(base, start, end)).values()) == list(
                expected.values()
            )


def test_a_commit_on_a_stale_revision_writes_nothing(bases):
    base = bases.create("stale")
    bases.commit(base, Change(put=(Source("a.pl", b"first"),)), "ann", ["one"], Receipt("key", b"response"))
    with pytest.raises(thence.Unavailable):
        bases.commit(base, Change(put=(Source("a.pl", b"second"),)), "bob", ["two"], None)
    latest = bases.latest(base)
    assert bases.change(latest, 0, latest.revision).put == (Source("a.pl", b"first"),)
    assert [(commit.author, commit.edits) for commit in bases.commits(latest, 0, 10)] == [("ann", ["one"])]
    assert (bases.earlier_response(base, "key"), bases.earlier_response(base, "other")) == (b"response", None)


def test_a_name_made_again_has_nothing_of_the_old_one(bases):
    old = bases.create("again")
    assert bases.create("again") is None
    bases.commit(old, Change(put=(Source("a.pl", b"old"),)), "", [], Receipt("key", b""))
    bases.drop(old)
    new = bases.create("again")
    assert (new.revision, bases.earlier_response(new, "key")) == (0, None)
    with pytest.raises(thence.NotFound):
        bases.change(old, 0, 1)


def test_tokens_are_kept_hashed_and_can_be_revoked(database):
    tokens = Tokens(database)
    token, secret = tokens.create("ann", 1, ["clinic"])
    assert tokens.find(secret) == token
    with database.session() as session:
        assert secret not in repr(session.rows("SELECT * FROM thence_tokens"))
    assert tokens.revoke(token.id)
    assert tokens.find(secret) is None


def test_a_newer_format_is_refused(store):
    with closing(open_database(store)) as database, database.writing() as session:
        session.run("UPDATE thence_format SET version = version + 1")
    with pytest.raises(thence.SetupError, match="upgrade Thence"):
        thence.local(store)


def test_loading_costs_the_same_after_a_long_history(tmp_path):
    def steps_to_load(revisions):
        with closing(open_database(str(tmp_path / str(revisions)))) as database:
            bases = Bases(database)
            base = bases.create("kb")
            for _ in range(revisions):
                bases.commit(bases.latest(base), Change(put=(Source("a.pl", b"x"),)), "", [], None)
            steps = []
            with database.session() as session:
                assert isinstance(session.connection, sqlite3.Connection)
                session.connection.set_progress_handler(lambda: steps.append(None), 1)
            bases.change(base, 0, revisions)
            bases.change(base, revisions - 1, revisions)
            return len(steps)

    assert steps_to_load(200) == steps_to_load(3)
