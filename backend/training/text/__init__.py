"""Training data for SFM."""
