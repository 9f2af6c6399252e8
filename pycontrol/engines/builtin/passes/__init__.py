"""The passes that make a capture. Each is a sequence of steps on one work item, which a backend runs in bulk."""
