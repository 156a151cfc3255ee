"""The Prolog program of a knowledge base. Start with `program.Program`."""
