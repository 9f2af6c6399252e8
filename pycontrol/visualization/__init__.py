"""Colour maps, previews, statistics and charts of a dataset."""
