"""The adapter that stands in for the text of a step that was only seen: from SigLIP's vector to likely words."""

from collections.abc import Sequence

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from forestep.vision.word_evidence import ITEM_PRIOR, Cue, WordEvidence, updated

# Brings SigLIP's cosines, which differ by hundredths, to about unit size.
_SCALE = 50


class Adapter(nn.Module):
    def __init__(self, cues: int, width: int) -> None:
        super().__init__()
        # Taking this away leaves what is particular to a picture, and cancels each word's liking for pictures at large.
        self.usual_picture = nn.Parameter(torch.zeros(width))
        self.cue_vectors = nn.Parameter(torch.zeros(cues, width))
        # For items and for cues: the weights of a word's match and of all the words' mean match, and a bias.
        self.item_weights, self.cue_weights = nn.Parameter(torch.zeros(3)), nn.Parameter(torch.zeros(3))

    def item_evidence(self, picture: Tensor, names: Tensor) -> Tensor:
        """Log-likelihood ratios, [names], that the pictured step names each ingredient."""
        return _weighed(_SCALE * (picture - self.usual_picture) @ names.T, self.item_weights)

    def cue_evidence(self, pictures: Tensor) -> Tensor:
        """The same for the cues, [..., cues]."""
        return _weighed(_SCALE * (pictures - self.usual_picture) @ self.cue_vectors.T, self.cue_weights)

    @torch.no_grad()
    def word_evidence(self, picture: Tensor, names: Tensor, cues: Sequence[Cue]) -> WordEvidence:
        return WordEvidence(
            updated(ITEM_PRIOR, self.item_evidence(picture, names).double().numpy()),
            updated(np.array([cue.prior for cue in cues]), self.cue_evidence(picture).double().numpy()),
        )


def pooled(embeddings: Sequence[Tensor]) -> Tensor:
    """One vector for all the pictures of a step."""
    return functional.normalize(torch.stack(list(embeddings)).mean(0), dim=0)


def _weighed(matches: Tensor, weights: Tensor) -> Tensor:
    mean = matches.sum(-1, keepdim=True) / max(1, matches.shape[-1])  # a document may list no ingredients
    return weights[0] * matches + weights[1] * mean + weights[2]
