"""The Fréchet distance, on which FID and FGD are based."""

import numpy as np

from ..arrays import Array


def compute_frechet_distance(first: Array, second: Array) -> float:
    """Squared Fréchet distance between Gaussians fitted to two (points, dimensions) arrays."""
    first_covariance, second_covariance = np.cov(first.T), np.cov(second.T)
    eigenvalues = np.linalg.eigvals(first_covariance @ second_covariance).real.clip(0)
    mean_term = ((first.mean(0) - second.mean(0)) ** 2).sum()
    total_variance = np.trace(first_covariance + second_covariance)
    return float(mean_term + total_variance - 2 * np.sqrt(eigenvalues).sum())
