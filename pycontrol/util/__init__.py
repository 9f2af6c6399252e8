"""Shared utilities: atomic writes, hashing, RNG, thread pools, resource limits and the cache."""
