"""Generate chunks on the workers of a Dask cluster, which write to shared storage."""
