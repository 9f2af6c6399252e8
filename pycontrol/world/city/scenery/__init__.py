"""Plants, the shore and distant scenery."""
