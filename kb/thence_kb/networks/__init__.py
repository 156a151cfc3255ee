"""Bayesian and decision networks as data, and their file formats."""
