"""World generation: cities, traffic and camera paths as plain data. No module here imports an engine."""
