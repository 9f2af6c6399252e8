"""Materials, textures and lights, as functions of one ray or one surface point. They compile for every device."""
