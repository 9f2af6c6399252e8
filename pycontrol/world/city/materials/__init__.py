"""The city's materials. Textures are generated on first use and are the same for every seed."""
