"""The search for a finite model, by a SAT problem for each size in turn (Claessen and Sörensson)."""
