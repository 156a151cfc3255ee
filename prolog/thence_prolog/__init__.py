"""The bridge to SWI-Prolog."""
