"""Training data for ChoreoMamba."""
