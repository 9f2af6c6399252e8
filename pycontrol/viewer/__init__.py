"""Dataset viewing: a browser page and video export."""
