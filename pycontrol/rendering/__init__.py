"""Render a frame index to arrays: the per-frame path that the pipeline and the Python API share."""
