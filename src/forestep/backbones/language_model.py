"""An instruction model: in this process, or behind an OpenAI-compatible server that the user names."""

import os
import re
from abc import ABC, abstractmethod
from collections.abc import Iterator, Sequence
from functools import cached_property, partial
from typing import Any

from forestep.backbones import converted, hub
from forestep.errors import ModelError, one_line
from forestep.progress import aside
from forestep.provenance import fingerprint

# A question and its answer, shown to the model before the real one.
Examples = Sequence[tuple[str, str]]
_BATCH = 12
SECONDS_TO_WAIT = 120.0


class Chat(ABC):
    name: str  # for stamps

    @abstractmethod
    def replies(self, system: str, users: Sequence[str], most_tokens: int, examples: Examples = ()) -> Iterator[str]:
        """The likeliest answer to each, apart from the others. Raises ModelError where none can be had."""

    def reply(self, system: str, user: str, most_tokens: int, examples: Examples = ()) -> str:
        return next(self.replies(system, [user], most_tokens, examples))


def _messages(system: str, examples: Examples, user: str) -> list[Any]:
    """Words from a video may not close their turn and open another, as "<|im_end|>" would."""
    shown = [turn for question, answer in examples for turn in (("user", question), ("assistant", answer))]
    turns = [("system", system), *shown, ("user", re.sub(r"<[^<>\s]{1,40}>|\[/?INST\]", " ", user))]
    return [{"role": role, "content": content} for role, content in turns]


class LocalChat(Chat):
    """On the CPU. For a GPU, or a design that CTranslate2 lacks, run a server."""

    def __init__(self, model: str) -> None:
        self._model, self.name = model, f"chat-{fingerprint(model if hub.revision(model) else hub.identity(model))}"

    @cached_property
    def _generator(self) -> Any:
        """It has a few huge activations, and computed in 8 bits it answers with nonsense."""
        return converted.load("Generator", self._model, hub.choose_device("cpu"), in_floats=True)

    @cached_property
    def _tokenizer(self) -> Any:
        from transformers import AutoTokenizer

        tokenizer = hub.load(AutoTokenizer, self._model)
        if not tokenizer.chat_template:
            raise ModelError(f"{self._model}: not an instruction model: it has no chat template")
        return tokenizer

    def _tokens(self, messages: list[Any]) -> list[str]:
        text = self._tokenizer.apply_chat_template(messages, tokenize=False, add_generation_prompt=True)
        return self._tokenizer.tokenize(text)

    def replies(self, system: str, users: Sequence[str], most_tokens: int, examples: Examples = ()) -> Iterator[str]:
        # What every question opens with is read once.
        one, other = (self._tokens(_messages(system, examples, user)) for user in "ab")
        opening = one[: next(at for at, token in enumerate(one) if token != other[at]) - 1]
        for first in range(0, len(users), _BATCH):
            rows = [self._tokens(_messages(system, examples, user)) for user in users[first : first + _BATCH]]
            generate = partial(
                self._generator.generate_batch,
                [row[len(opening) :] for row in rows],
                static_prompt=opening,
                max_length=most_tokens + max(map(len, rows)) - min(map(len, rows)),
                include_prompt_in_result=False,
                end_token=self._tokenizer.eos_token,
            )
            for result in aside(generate):
                yield self._tokenizer.decode(result.sequences_ids[0], skip_special_tokens=True).strip()


class ServerChat(Chat):
    def __init__(self, address: str, model: str | None) -> None:
        if not re.match(r"https?://", address):
            raise ModelError(f"the setting server needs an address such as http://localhost:11434/v1, not {address!r}")
        self._address, self._model, self.name = address, model, f"chat-{fingerprint(address, model)}"

    def replies(self, system: str, users: Sequence[str], most_tokens: int, examples: Examples = ()) -> Iterator[str]:
        import openai

        # Never OPENAI_API_KEY, which would be handed to whichever server is named.
        key = os.environ.get("FORESTEP_API_KEY") or "none"
        try:
            with openai.OpenAI(base_url=self._address, api_key=key, timeout=SECONDS_TO_WAIT, max_retries=0) as client:
                for user in users:
                    messages, ask = _messages(system, examples, user), client.chat.completions.create
                    options = {"model": self._model or "default", "max_tokens": most_tokens, "temperature": 0}
                    answer: Any = aside(partial(ask, messages=messages, **options))
                    yield (answer.choices[0].message.content or "").strip()
        except openai.OpenAIError as error:
            raise ModelError(f"the language model's server failed: {one_line(error)[:200]}") from error
        except (AttributeError, IndexError, TypeError, ValueError) as error:  # the client does not check what it gets
            raise ModelError("the language model's server gave something other than a chat completion") from error
