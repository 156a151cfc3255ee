"""Propositional reasoning, by CaDiCaL, with its refutations turned into steps that the checker replays."""
