"""Thence beside its peers. `python -m bench` runs every area, and `python -m bench.AREA` one."""
