"""Procedural mesh and texture generation."""
