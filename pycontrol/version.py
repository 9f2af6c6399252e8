"""The package version. Datasets and releases record it; `pycontrol.pipeline.identity` decides what may resume."""

__version__ = "0.2.0"
