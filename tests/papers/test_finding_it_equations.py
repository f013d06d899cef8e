"""The equations of Huang, Buch et al. 2018, against values worked by hand."""

import math

import pytest
import torch

from forestep.papers.finding_it.graph import GroundedGraph, Proposals
from forestep.papers.finding_it.pointer import point
from forestep.papers.finding_it.ra_mil import RaMil, alignment, ranking_loss
from forestep.papers.finding_it.word_embedding import WordEmbedding
from forestep.readers.pictures import Still
from forestep.text.state import Mention, Node


def node(step, *texts):
    return Node("mix", step, tuple(Mention(text, "object", "material", None) for text in texts))


def proposals(*features):
    """The model scales features by the root of their width, which this undoes."""
    return Proposals(torch.zeros(len(features), 4), torch.tensor(features) / math.sqrt(2), [Still(0)] * len(features))


def model(*, reference_aware):
    """Mayo is (1, 0), parsley is (0, 2), and W_V is the identity."""
    words = WordEmbedding(None, ["mayo", "parsley"], 2)
    network = RaMil(words, 2, 0, reference_aware=reference_aware).requires_grad_(False)
    words.table.copy_(torch.tensor([[1.0, 0], [0, 2]]))
    network.visual.weight.copy_(torch.eye(2))
    network.visual.bias.zero_()
    return network


def test_equation_1_is_the_sigmoid_of_the_best_product():
    graph = GroundedGraph([node(0, "parsley")], [None], {0: proposals([1.0, 0.25], [0, 1.0])})
    assert model(reference_aware=False).ground(graph) == [(1, pytest.approx(1 / (1 + math.exp(-2))))]


def test_equation_2_recurses_through_the_references():
    network = model(reference_aware=True)
    for weight in network.action.parameters():
        weight.zero_()
    network.action.weight_ih_l0[4:].copy_(torch.eye(2))  # now each step of the GRU is h = (h + tanh(x)) / 2
    graph = GroundedGraph(
        [node(0, "mayo", "parsley"), node(1, "", "mayo"), node(2, "parsley")], [None, None, 0, None, 1], {}
    )
    first = (math.tanh(1) / 4, math.tanh(2) / 2)
    second = (math.tanh(first[0]) / 4 + math.tanh(1) / 2, math.tanh(first[1]) / 4)
    expected = torch.tensor([(1, 0), (0, 2), first, (1, 0), (second[0], 2 + second[1])])
    for embedded in network.entities([graph, graph]):
        torch.testing.assert_close(embedded, expected)


def test_the_alignment_score_sums_each_entitys_best_box():
    entities, owners = torch.tensor([[1.0, 0], [0, 2], [1, 1]]), torch.tensor([0, 0, 1])
    boxes = [torch.tensor([[3.0, 0], [0, 1]]), torch.tensor([[1.0, 4]])]
    assert alignment(entities, owners, boxes).tolist() == [[3 + 2, 3], [1 + 8, 5]]


def test_equation_4():
    scores, penalties = torch.tensor([[5.0, 4.5], [1, 2]]), torch.tensor([[1, 0.25], [1, 1]])
    # l = 0: 0.25 * (4.5 - 5 + 2) + 1 * max(0, 1 - 5 + 2).  l = 1: 1 * (1 - 2 + 2) + 0.25 * (4.5 - 2 + 2).
    assert ranking_loss(scores, penalties, margin=2) == 0.375 + 0 + 1 + 1.125


@pytest.mark.parametrize(("origin", "penalty"), [(0, 0.25), (None, 1)])
def test_only_the_boxes_of_a_step_that_is_referred_to_are_relaxed(origin, penalty):
    graph = GroundedGraph(
        [node(0, "mayo"), node(1, "parsley")], [None, origin], {0: proposals([1.0, 2]), 1: proposals([0.5, 1])}
    )
    # S = [[1, 4], [0.5, 2]], and the margin is 1. S[0, 1] gives hinges of 4 and 3; S[1, 0] gives 0 and 0.5.
    loss = model(reference_aware=False).loss([graph], margin=1, relaxation=0.25)
    assert loss == pytest.approx((penalty * 7 + 0.5) / 2)


def test_equation_5_points_at_the_background_or_an_earlier_action():
    actions = torch.tensor([[0.0], [math.log(3)], [math.log(4)], [9.0]])  # the background, and three actions
    chances = point(actions, torch.ones(3, 1), owners=torch.tensor([0, 1, 2])).exp()
    torch.testing.assert_close(chances, torch.tensor([[1, 0, 0, 0], [1 / 4, 3 / 4, 0, 0], [1 / 8, 3 / 8, 4 / 8, 0]]))
