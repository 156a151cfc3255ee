"""Access tokens. A secret has 256 random bits, so a plain hash is enough to keep it."""

import hashlib
import json
import secrets
import time
from collections.abc import Sequence
from typing import NamedTuple

from thence_service.store.database import Database, Row

_IN_FORCE = "SELECT id, name, role, bases, microseconds FROM thence_tokens WHERE revoked = 0"


class Token(NamedTuple):
    id: str
    name: str
    role: int
    bases: list[str]  # none means all
    microseconds: int

    def covers(self, base: str) -> bool:
        return not self.bases or base in self.bases


class Tokens:
    def __init__(self, database: Database) -> None:
        self._database = database

    def create(self, name: str, role: int, bases: Sequence[str]) -> tuple[Token, str]:
        """The token and its secret."""
        token = Token(secrets.token_hex(6), name, role, list(bases), time.time_ns() // 1000)
        secret = f"thence_{secrets.token_urlsafe(32)}"
        row = [token.id, _hash(secret), name, role, json.dumps(token.bases), token.microseconds]
        with self._database.writing() as session:
            session.run("INSERT INTO thence_tokens VALUES (?, ?, ?, ?, ?, ?, 0)", row)
        return token, secret

    def find(self, secret: str) -> Token | None:
        with self._database.session() as session:
            rows = session.rows(f"{_IN_FORCE} AND hash = ?", [_hash(secret)])
        return _token(rows[0]) if rows else None

    def all(self) -> list[Token]:
        with self._database.session() as session:
            return [_token(row) for row in session.rows(f"{_IN_FORCE} ORDER BY microseconds")]

    def revoke(self, id: str) -> bool:
        # The row stays, so that restoring an older backup here does not bring the token back.
        with self._database.writing() as session:
            return bool(
                session.run("UPDATE thence_tokens SET revoked = 1 WHERE id = ? AND revoked = 0", [id])
            )


def _hash(secret: str) -> str:
    return hashlib.sha256(secret.encode()).hexdigest()


def _token(row: Row) -> Token:
    id, name, role, bases, microseconds = row
    return Token(id, name, role, json.loads(bases), microseconds)
