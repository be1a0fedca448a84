"""The dissimilarities between rows, each with its exact split into sink and content parts."""

from headproof.theory.dissimilarities.catalogue import DISSIMILARITIES, dissimilarity, f_divergence
from headproof.theory.dissimilarities.dissimilarity import Dissimilarity, Split

__all__ = ["DISSIMILARITIES", "Dissimilarity", "Split", "dissimilarity", "f_divergence"]
