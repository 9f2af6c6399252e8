"""People: appearance, skinned meshes and animation."""
