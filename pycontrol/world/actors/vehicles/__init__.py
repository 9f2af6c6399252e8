"""Cars, trucks, buses and two-wheelers: meshes and animation."""
