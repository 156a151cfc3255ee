"""Finding a network's arcs by score-based search."""
