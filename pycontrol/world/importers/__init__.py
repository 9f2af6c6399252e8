"""Importers that build cities and actor models from external files: OpenStreetMap extracts and glTF assets."""
