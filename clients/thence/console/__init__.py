"""The console: Prolog's top level, with commands that reach every other engine."""
