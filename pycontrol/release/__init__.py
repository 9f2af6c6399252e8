"""Package a dataset for publishing, in the formats that other tools read."""
