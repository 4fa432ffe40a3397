"""Putting like answers next to each other, so that they are marked alike."""

import re
from collections import Counter

import numpy as np
from scipy import sparse
from scipy.cluster.hierarchy import leaves_list, linkage
from scipy.spatial.distance import squareform

from autograder.prose import without_pictures


def alike_together(texts: list[str]) -> list[int]:
    """Return an order of the texts in which those that share rare words are neighbours."""
    if len(texts) < 3:
        return list(range(len(texts)))
    vectors = _weighted_words(texts)
    distances = np.clip(1 - (vectors @ vectors.T).toarray(), 0, 1)
    return leaves_list(linkage(squareform(distances, checks=False), "average")).tolist()


def _weighted_words(texts: list[str]) -> sparse.csr_array:
    """Return a row of length 1 for each text, in which a word weighs more the rarer it is."""
    words = [sorted(set(re.findall(r"\w+", without_pictures(text).lower()))) for text in texts]
    counts = Counter(word for used in words for word in used)
    columns = {word: column for column, word in enumerate(counts)}
    vectors = sparse.lil_array((len(texts), len(columns) + 1))
    for row, used in enumerate(words):
        weights = np.log1p([len(texts) / counts[word] for word in used])
        vectors[row, [columns[word] for word in used]] = weights / np.linalg.norm(weights)
    return vectors.tocsr()
