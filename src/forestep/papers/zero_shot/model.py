"""The network of Sener & Yao 2019. A recipe RNN predicts the next step's vector, and a decoder puts it into words."""

import re
from collections.abc import Sequence

import torch
from pydantic import BaseModel
from torch import Tensor, nn
from torch.nn import functional
from torch.nn.utils.rnn import pack_sequence, pad_packed_sequence

from forestep.config import FRAME_ENCODER

PAD, START, STOP, UNKNOWN = range(4)
MARKS = ("<pad>", "<start>", "<stop>", "<unknown>")
LONGEST_SENTENCE = 50

State = tuple[Tensor, Tensor]


class Sizes(BaseModel):
    words: int
    ingredients: int
    embedding: int
    hidden: int  # of each encoder's direction and of the decoder; a step's vector and the recipe RNN have twice this


SIZES = {
    "paper": Sizes(words=30_171, ingredients=3_769, embedding=256, hidden=512),
    "small": Sizes(words=4_000, ingredients=1_500, embedding=128, hidden=192),
}


class Settings(BaseModel):
    sizes: Sizes
    words: list[str]
    ingredients: list[str]  # empty for the variant without them
    frame_width: int = 0  # 0 where there is no video encoder
    backbone: str = FRAME_ENCODER
    joint: bool = False
    window: int | None = None  # in frames; None reads each step's true segment


def split(sentence: str) -> list[str]:
    return re.findall(r"\w+(?:['’/.-]\w+)*|[^\w\s]", sentence.lower())[:LONGEST_SENTENCE]


def joined(words: Sequence[str]) -> str:
    text = re.sub(r" (?=[.,;:!?)°])|(?<=[(°]) ", "", " ".join(words))
    return text[:1].upper() + text[1:]


class PooledEncoder(nn.Module):
    """Eq. 1 and 2 over words, and Eq. 5 over frames: a BiLSTM, and each dimension's maximum over time."""

    def __init__(self, width: int, hidden: int) -> None:
        super().__init__()
        # Two LSTMs, as packed batches would keep PyTorch from its fast path on a CPU.
        self.onward, self.backward = (nn.LSTM(width, hidden, batch_first=True) for _ in range(2))

    def forward(self, inputs: Tensor, lengths: Tensor) -> Tensor:
        """[rows, time, width], padded at the end, to [rows, 2 * hidden]."""
        remaining = lengths[:, None, None] - 1 - torch.arange(inputs.shape[1], device=inputs.device)[:, None]
        flipped = inputs.gather(1, remaining.clamp(min=0).expand_as(inputs))
        # Under autocast, cuDNN answers in float16 even where bfloat16 was asked for, and the two cannot be mixed.
        states = torch.cat([self.onward(inputs)[0].float(), self.backward(flipped)[0].float()], -1)
        return states.masked_fill(remaining < 0, -torch.inf).amax(1)


class ZeroShot(nn.Module):
    def __init__(self, settings: Settings) -> None:
        super().__init__()
        self.settings, hidden, embedding = settings, settings.sizes.hidden, settings.sizes.embedding
        self.word_index = {word: index for index, word in enumerate(settings.words)}
        self.ingredient_index = {name: index for index, name in enumerate(settings.ingredients)}
        self.embedding = nn.Embedding(len(settings.words), embedding)
        self.sentence_encoder = PooledEncoder(embedding, hidden)
        self.from_ingredients = nn.Linear(max(1, len(settings.ingredients)), 2 * hidden)
        self.recipe_rnn = nn.LSTMCell(2 * hidden, 2 * hidden)
        self.decoder = nn.LSTM(embedding + 2 * hidden, hidden, batch_first=True)
        self.to_words = nn.Linear(hidden, len(settings.words))
        self.video_encoder = PooledEncoder(settings.frame_width, hidden) if settings.frame_width else None
        self.join = nn.Linear(4 * hidden, 2 * hidden) if settings.joint else None

    @property
    def device(self) -> torch.device:
        return self.embedding.weight.device

    def tokens(self, sentence: str) -> list[int]:
        return [self.word_index.get(word, UNKNOWN) for word in split(sentence)]

    def opening(self, ingredients: Sequence[Sequence[str]]) -> Tensor:
        """r_0 of Eq. 4, for each recipe's ingredient names."""
        present = torch.zeros(len(ingredients), self.from_ingredients.in_features)
        for row, names in enumerate(ingredients):
            for name in names:
                # An unknown name counts as its longest known ending: "fresh flat parsley" as "parsley".
                endings = (" ".join(name.split()[start:]) for start in range(len(name.split())))
                present[row, [self.ingredient_index[e] for e in endings if e in self.ingredient_index][:1]] = 1
        return self.from_ingredients(present.to(self.device))

    def read(self, sentences: Sequence[list[int]]) -> Tensor:
        """Each sentence's vector, r_j."""
        tokens, lengths = self._padded([torch.tensor(sentence or [UNKNOWN]) for sentence in sentences])
        return self.sentence_encoder(self.embedding(tokens), lengths)

    def watch(self, segments: Sequence[Tensor]) -> Tensor:
        """Each segment's vector, v_j, from its frames' features."""
        assert self.video_encoder
        return self.video_encoder(*self._padded(segments))

    def joined(self, read: Tensor, watched: Tensor) -> Tensor:
        assert self.join
        return self.join(torch.cat([read, watched], -1))

    def predictions(self, opening: Tensor, steps: Tensor, known: Tensor) -> Tensor:
        """Eq. 4: the vector predicted before each step, and after the last, [rows, steps + 1, width].

        Where a step is not `known` [rows, steps], its own prediction is fed back in its place.
        """
        state: State = self.recipe_rnn(opening)
        predicted = [state[0]]
        for step, is_known in zip(steps.unbind(1), known.unbind(1), strict=True):
            state = self.recipe_rnn(torch.where(is_known[:, None], step, state[0]), state)
            predicted.append(state[0])
        return torch.stack(predicted, 1)

    def sentence_loss(self, predicted: Tensor, sentences: Sequence[list[int]]) -> Tensor:
        """Eq. 3 and 6: the negative log probability of all the words, summed. An empty sentence ends a recipe."""
        tokens, _ = self._padded([torch.tensor([START, *sentence, STOP]) for sentence in sentences])
        states, targets = self._decode(predicted, tokens[:, :-1], None)[0], tokens[:, 1:]
        logits = self.to_words(states[targets != PAD])
        return functional.cross_entropy(logits.float(), targets[targets != PAD], reduction="sum")

    def describe(self, predicted: Tensor) -> tuple[str, float, float]:
        """The greedy sentence for one vector, its probability, and the probability that the recipe has ended."""
        token, state, words, probability, ended = START, None, list[str](), 1.0, 0.0
        while len(words) < LONGEST_SENTENCE:
            output, state = self._decode(predicted[None], torch.tensor([[token]], device=self.device), state)
            chances = self.to_words(output[0, 0]).softmax(0)
            if not words:
                ended, chances[STOP] = float(chances[STOP]), -1
            chances[[PAD, START, UNKNOWN]] = -1
            token = int(chances.argmax())
            probability *= float(chances[token])
            if token == STOP:
                break
            words.append(self.settings.words[token])
        return joined(words), probability, ended

    def _decode(self, predicted: Tensor, tokens: Tensor, state: State | None) -> tuple[Tensor, State]:
        guide = predicted[:, None].expand(-1, tokens.shape[1], -1)
        return self.decoder(torch.cat([self.embedding(tokens), guide], -1), state)

    def _padded(self, rows: Sequence[Tensor]) -> tuple[Tensor, Tensor]:
        padded, lengths = pad_packed_sequence(pack_sequence(list(rows), enforce_sorted=False), batch_first=True)
        return padded.to(self.device), lengths.to(self.device)
