"""The tokens of textbook notation, with the ways in which books and keyboards spell each one."""

import re

from thence_kb.logic.reading.tokens import NUMBER


def _spellings(meanings: dict[str, str]) -> dict[str, str]:
    return {
        variant: meaning
        for meaning, spellings in meanings.items()
        for spelling in (meaning, *spellings.split())
        for variant in (spelling, spelling.upper())
    }


CONNECTIVES = _spellings(
    {
        "∧": "& && /\\ ^ ⋀ and",
        "∨": "| || \\/ ⋁ or v",
        "⇒": "→ ⊃ ⟹ ⟶ => -> ==> --> implies",
        "⇐": "← ⟸ <= <- <==",
        "⇔": "↔ ≡ ⟺ ⟷ <=> <-> <==> <--> iff",
        "⊕": "⊻ <~> xor",
    }
)
NEGATIONS = _spellings({"¬": "~ ! - − ∼ ￢ not"})
QUANTIFIERS = _spellings(
    {"∀": "forall Forall ForAll all All", "∃": "exists Exists exist some Some", "∃!": ""}
)
EQUALITIES = _spellings({"=": "== ≈", "≠": "!= \\= /= ~= <> ≉"})
TRUTHS = _spellings({"⊤": "true True", "⊥": "false False □"})
TURNSTILES = ("⊢", "⊨", "|-", "|=")
BRACKETS = {"(": ")", "[": "]", "{": "}"}
ENDINGS = (".", ";", "?")
ARITHMETIC = frozenset("<>≤≥+*/×∈⊂⊆") | {">=", "=<", "-"}

NAME = re.compile(r"[^\W\d]\w*['′]*")
VARIABLE = re.compile(r"[u-zU-Z][0-9₀-₉]*['′]*")

_SYMBOLS = [*CONNECTIVES, *QUANTIFIERS, *EQUALITIES, *TURNSTILES, *ARITHMETIC, ":-", "?-"]
_LONG_SYMBOLS = sorted(
    (symbol for symbol in _SYMBOLS if symbol[1:] and not symbol.isalpha()), key=len, reverse=True
)

TOKEN = re.compile(
    rf"""(?:\s+|(?:[%\#]|//).*|/\*[\s\S]*?\*/)*+
    ( (?<=[∀∃])[a-z][0-9]*(?=[A-Z]\w*\() | {NAME.pattern} | [(),] | {NUMBER} | /\*[\s\S]*
    | {"|".join(map(re.escape, _LONG_SYMBOLS))} | '(?:[^'\\\n]|\\.)*+' | "(?:[^"\\\n]|\\.)*+" | \S | \Z )""",
    re.VERBOSE,
)


def is_name(token: str) -> bool:
    return NAME.match(token) is not None


def spelled_symbol(name: str) -> str:
    """The symbol that an unquoted name stands for. The case of its first letter does not count."""
    return name[0].lower() + name[1:]
