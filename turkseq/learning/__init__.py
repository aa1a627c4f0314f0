"""Predicts labels from the items' text, as people's votes arrive. It never reads the store."""
