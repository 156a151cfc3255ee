"""Exact and sampled inference in Bayesian networks."""

from thence_kb.bayes.network import Network, read_network

__all__ = ["Network", "read_network"]
