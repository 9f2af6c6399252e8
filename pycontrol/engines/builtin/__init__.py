"""The built-in ray tracer: Embree for rays, Numba for everything else."""
