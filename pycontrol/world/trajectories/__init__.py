"""Camera paths: attached to an actor, or scripted by keyframes, an orbit or a pose file."""
