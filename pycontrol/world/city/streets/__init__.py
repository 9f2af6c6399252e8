"""Everything between the building lines, built from any street network."""
