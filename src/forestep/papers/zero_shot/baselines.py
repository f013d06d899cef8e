"""What Sener & Yao 2019 compare with: skip-thought (Kiros et al. 2015) and S2VT (Venugopalan et al. 2015)."""

from collections.abc import Callable, Sequence
from typing import Any

import torch
from torch import Tensor, nn
from torch.nn import functional
from torch.nn.utils.rnn import pad_sequence

from forestep.papers.zero_shot.model import LONGEST_SENTENCE, PAD, START, STOP, UNKNOWN, Settings, ZeroShot

Tokens = list[int]
# From the last words, [rows, 1], and a state, to the next words' logits and the next state.
Advance = Callable[[Tensor, Any], tuple[Tensor, Any]]


def greedy(advance: Advance, rows: int, state: Any, device: torch.device) -> list[Tokens]:
    """Many sentences at once. As in `ZeroShot.describe`, none is empty or has an unknown word."""
    tokens, said = torch.full((rows, 1), START, device=device), list[Tensor]()
    while len(said) < LONGEST_SENTENCE and not (said and torch.cat(said, 1).eq(STOP).any(1).all()):
        logits, state = advance(tokens, state)
        logits[..., [PAD, START, UNKNOWN, *([STOP] * (not said))]] = -torch.inf
        said.append(tokens := logits.argmax(-1))
    return [row[: row.index(STOP)] if STOP in row else row for row in torch.cat(said, 1).tolist()]


def describe_all(network: ZeroShot, predicted: Tensor) -> list[Tokens]:
    def advance(tokens: Tensor, state: Any) -> tuple[Tensor, Any]:
        states, state = network._decode(predicted, tokens, state)
        return network.to_words(states), state

    return greedy(advance, len(predicted), None, network.device)


def _framed(sentences: Sequence[Tokens], device: torch.device) -> Tensor:
    return pad_sequence([torch.tensor([START, *sentence, STOP]) for sentence in sentences], True).to(device)


def _word_loss(to_words: nn.Linear, states: Tensor, targets: Tensor) -> Tensor:
    return functional.cross_entropy(to_words(states[targets != PAD]).float(), targets[targets != PAD], reduction="sum")


class SkipThought(nn.Module):
    """From one sentence's vector, two decoders write the sentence before it and the one after."""

    def __init__(self, settings: Settings) -> None:
        super().__init__()
        embedding, hidden = settings.sizes.embedding, settings.sizes.hidden
        self.embedding = nn.Embedding(len(settings.words), embedding)
        self.encoder = nn.LSTM(embedding, 2 * hidden, batch_first=True)
        self.before, self.after = (nn.LSTM(embedding + 2 * hidden, hidden, batch_first=True) for _ in range(2))
        self.to_words = nn.Linear(hidden, len(settings.words))

    def read(self, sentences: Sequence[Tokens]) -> Tensor:
        states, _ = self.encoder(self.embedding(_framed(sentences, self.embedding.weight.device)))
        return states[range(len(sentences)), [len(sentence) + 1 for sentence in sentences]]

    def loss(self, recipes: Sequence[Sequence[Tokens]]) -> Tensor:
        texts = [sentence for recipe in recipes for sentence in recipe]
        places = [(at, len(recipe)) for recipe in recipes for at in range(len(recipe))]
        # In order of length, a few at a time, so that little of the work is on padding.
        parts = torch.tensor([len(text) for text in texts]).argsort().split(128)
        vectors = torch.cat([self.read([texts[k] for k in part]) for part in parts])[torch.cat(parts).argsort()]
        total = vectors.float().sum() * 0
        for decoder, offset in ((self.after, -1), (self.before, 1)):
            for part in parts:
                if rows := [k for k in part.tolist() if 0 <= places[k][0] + offset < places[k][1]]:
                    tokens = _framed([texts[k] for k in rows], vectors.device)
                    states, _ = self._decode(decoder, vectors[[k + offset for k in rows]], tokens[:, :-1], None)
                    total = total + _word_loss(self.to_words, states, tokens[:, 1:])
        return total / len(recipes)

    def following(self, sentences: Sequence[Tokens]) -> list[Tokens]:
        vectors = self.read(sentences)

        def advance(tokens: Tensor, state: Any) -> tuple[Tensor, Any]:
            states, state = self._decode(self.after, vectors, tokens, state)
            return self.to_words(states), state

        return greedy(advance, len(sentences), None, vectors.device)

    def _decode(self, decoder: nn.LSTM, vectors: Tensor, tokens: Tensor, state: Any) -> tuple[Tensor, Any]:
        guide = vectors[:, None].expand(-1, tokens.shape[1], -1)
        return decoder(torch.cat([self.embedding(tokens), guide], -1), state)


class OnSkipThoughts(ZeroShot):
    """The paper's network, with frozen skip-thought vectors in place of its own sentence encoder."""

    def __init__(self, settings: Settings, thoughts: SkipThought) -> None:
        super().__init__(settings)
        self.thoughts = thoughts.requires_grad_(False)
        self.sentence_encoder.requires_grad_(False)

    def read(self, sentences: Sequence[Tokens]) -> Tensor:
        return self.thoughts.read(sentences)


class S2vt(nn.Module):
    """Two stacked LSTMs read the frames with no words, and then write the words with no frames."""

    def __init__(self, settings: Settings) -> None:
        super().__init__()
        embedding, hidden = settings.sizes.embedding, settings.sizes.hidden
        self.frames = nn.Linear(settings.frame_width, embedding)
        self.embedding = nn.Embedding(len(settings.words), embedding, padding_idx=PAD)
        self.watcher = nn.LSTM(embedding, hidden, batch_first=True)
        self.writer = nn.LSTM(hidden + embedding, hidden, batch_first=True)
        self.to_words = nn.Linear(hidden, len(settings.words))

    def loss(self, pairs: Sequence[tuple[Tensor, Tokens]]) -> Tensor:
        tokens = _framed([sentence for _, sentence in pairs], self.frames.weight.device)
        states, _ = self._run(None, tokens[:, :-1], self._watch([frames for frames, _ in pairs]))
        return _word_loss(self.to_words, states, tokens[:, 1:]) / len(pairs)

    def caption(self, segments: Sequence[Tensor]) -> list[Tokens]:
        def advance(tokens: Tensor, state: Any) -> tuple[Tensor, Any]:
            states, state = self._run(None, tokens, state)
            return self.to_words(states), state

        return greedy(advance, len(segments), self._watch(segments), self.frames.weight.device)

    def _watch(self, segments: Sequence[Tensor]) -> Any:
        """Segments of one length go together, so that none depends on the others in its batch."""
        order = sorted(range(len(segments)), key=lambda at: len(segments[at]))
        states = []
        for length in sorted({len(segment) for segment in segments}):
            frames = torch.stack([segments[at] for at in order if len(segments[at]) == length])
            silence = torch.full(frames.shape[:2], PAD, device=self.frames.weight.device)
            states.append(self._run(self.frames(frames.to(silence.device)), silence, (None, None))[1])
        back = torch.tensor(order).argsort()
        return [tuple(torch.cat([s[layer][part] for s in states], 1)[:, back] for part in (0, 1)) for layer in (0, 1)]

    def _run(self, frames: Tensor | None, tokens: Tensor, state: Any) -> tuple[Tensor, Any]:
        words = self.embedding(tokens)
        seen, upper = self.watcher(torch.zeros_like(words) if frames is None else frames, state[0])
        states, lower = self.writer(torch.cat([seen, words], -1), state[1])
        return states, (upper, lower)
