"""Noise schedules, samplers and the pose encodings that are denoised."""
