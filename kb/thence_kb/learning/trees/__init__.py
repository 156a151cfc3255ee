"""Decision trees: grown, pruned, and kept as an ordered list of rules."""
