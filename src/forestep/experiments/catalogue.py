"""The experiments by name. It imports none of them, so that `--help` stays quick."""

from typing import NamedTuple


class Entry(NamedTuple):
    module: str
    title: str


# Each is the function of that name in its module.
EXPERIMENTS = {
    "next": Entry("forecasts", "The next step, from text: baselines, the default and yours"),
    "by-step": Entry("forecasts", "Sener & Yao, supplement, Figures 6 and 7a: by step, and by how far ahead"),
    "nine-steps": Entry("forecasts", "Sener & Yao, Figures 4 and 5: recipes of nine steps"),
    "best-match": Entry("forecasts", "Sener & Yao, Figure 8: the best match among the next four steps"),
    "encoders": Entry("forecasts", "Sener & Yao, supplement, Figure 10: skip-thought vectors as the encoder"),
    "sampling": Entry("forecasts", "Sener & Yao: with and without scheduled sampling, by how far ahead"),
    "tasty": Entry("transfer", "Sener & Yao, Table 1 and Figure 7: text, video and pretraining"),
    "youcook2": Entry("transfer", "Sener & Yao, Table 4: YouCook2's validation set"),
    "windows": Entry("transfer", "Sener & Yao, supplement, Tables 1 and 2: true segments against windows"),
    "variations": Entry("transfer", "Sener & Yao, Table 3: with and without variations in training"),
    "folds": Entry("dishes", "Sener & Yao, Table 2: zero-shot against supervised"),
    "videos-per-dish": Entry("dishes", "Sener & Yao, supplement, Figure 12: videos of the same dish"),
    "embeddings": Entry("corpus", "Sener & Yao, supplement, Figure 11: recipe embeddings"),
    "statistics": Entry("corpus", "Sener & Yao, supplement, Figures 1 to 5: the data set"),
    "rating-sheet": Entry("study", "Sener & Yao, section 5.7: a blind sheet for raters"),
    "ratings": Entry("study", "Sener & Yao, Figure 8: the raters' scores, and Fleiss' kappa"),
    "grounding": Entry("boxes", "Top-1 grounding: baselines, the default and yours"),
    "difficulty": Entry("boxes", "Huang et al., Table 1: top-1 grounding, by the graph's size"),
    "second-domain": Entry("boxes", "Huang et al., Table 2: another domain, with no retraining"),
    "references": Entry("links", "Reference F1: a baseline, the default and yours"),
    "label-curve": Entry("links", "Huang et al., Figure 7: reference F1 by the share of labels"),
}
