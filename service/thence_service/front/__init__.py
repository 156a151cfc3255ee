"""The front: checks access and limits, commits writes and routes. It never reasons."""
