"""The 24 networks of the bnlearn repository, against answers worked out elsewhere."""

import gzip
import json

import pytest

from thence_kb.bayes import read_network
from thence_kb.budget import Budget

NAMES = """
    alarm andes asia barley cancer child diabetes earthquake hailfinder hepar2 insurance link mildew munin
    munin1 munin2 munin3 munin4 pathfinder pigs sachs survey water win95pts
""".split()  # noqa: SIM905


def check(net, folder, name):
    cases = json.loads(gzip.decompress((folder / "expected" / f"{name}.json.gz").read_bytes()))
    for case in cases:
        for targets in (None, list(case["marginals"])[:1], list(case["marginals"])):
            answer = net.posterior(targets, evidence=case["evidence"])
            assert answer.log_evidence == pytest.approx(case["log_p_evidence"], abs=1e-9)
            for variable in targets or case["marginals"]:
                assert answer[variable] == pytest.approx(case["marginals"][variable], abs=1e-9)


@pytest.mark.parametrize("name", NAMES)
def test_in_the_library(name, shared_data):
    with Budget(memory=1536 << 20):
        check(read_network(shared_data / "networks" / f"{name}.bif.gz"), shared_data / "networks", name)


def test_through_grpc(kb, shared_data):
    for name in ("alarm", "hepar2", "win95pts", "pathfinder"):
        kb.load(shared_data / "networks" / f"{name}.bif.gz")
        check(kb.network(name), shared_data / "networks", name)
