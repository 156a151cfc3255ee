"""A stored tree is Prolog that anyone may edit, so its reader is fuzzed like any parser."""

import random
import re

import thence
from thence import Source

TABLE = {"size": [1, 2, 3, 7, 8, 9] * 4, "colour": list("rg") * 12, "kind": list("abaccc") * 4}
JUNK = ["_", "X", "a", "7", "-1.5", "[]", "[_|_]", "f(x)", '"s"', "true", "number", "1.0Inf", "9" * 400]


def test_an_edited_tree_classifies_or_is_refused(kb):
    text = re.sub(r"(?m)^%.*", "", kb.learn_tree("tree", TABLE, target="kind").prolog)
    lines = re.finditer(r"(?ms)^tree_(?:target|column|rule|part)\(.*?\.$", text)
    spans = [
        (line.start() + word.start(), line.start() + word.end())
        for line in lines
        for word in re.finditer(r"\b\w+(?:\.\d+)?\b(?!\()|\[[^\[\]]*\]", line[0])
    ]
    chance, outcomes = random.Random(0), {len(kb.classify("tree", TABLE))}
    for _ in range(80):
        start, end = chance.choice(spans)
        try:
            kb.load(Source.from_text("tree.pl", text[:start] + chance.choice(JUNK) + text[end:]))
            outcomes.add(len(kb.classify("tree", TABLE)))
        except thence.Error as fault:
            assert fault.reason != "INTERNAL", fault
            outcomes.add("refused")
    assert outcomes == {24, "refused"}
