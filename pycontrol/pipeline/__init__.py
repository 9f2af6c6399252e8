"""Generate a dataset on disk from a recipe. A run can be resumed after any interruption."""
