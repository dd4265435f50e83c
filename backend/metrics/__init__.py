"""Motion quality metrics."""
