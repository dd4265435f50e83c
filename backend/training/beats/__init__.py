"""Training of the beat tracker, on music that is rendered from scores."""
