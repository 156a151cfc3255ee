"""The knowledge base and its engines, as plain libraries."""
