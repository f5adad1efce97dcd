"""Kang's t-SNE of features."""

import numpy as np

from petgan.stats.permutation import standardise

PERPLEXITY = 40.0


def embed(features: np.ndarray, seed: int) -> np.ndarray:
    """[N, D] to [N, 2]. A small set gets a smaller perplexity."""
    from sklearn.manifold import TSNE

    scores = standardise(features.astype(float))
    if not scores.any():
        return np.zeros((len(scores), 2))
    perplexity = min(PERPLEXITY, (len(scores) - 1) / 3)
    start = "pca" if scores.shape[1] > 1 else "random"
    return TSNE(perplexity=perplexity, init=start, random_state=seed).fit_transform(scores)
