"""The Python API: `Simulation`."""
