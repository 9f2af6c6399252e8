"""Generators of buildings and other lot contents."""
