"""An instruction model: in this process, or behind an OpenAI-compatible server that the user names."""

import json
import os
import re
import subprocess
import sys
from collections.abc import Sequence
from functools import cached_property, partial
from pathlib import Path
from typing import Any, Protocol

import numpy as np
import torch

from forestep.backbones import converted, hub
from forestep.errors import ModelError, one_line
from forestep.progress import aside, pulse
from forestep.provenance import fingerprint

# A question and its answer, shown to the model before the real one.
Examples = Sequence[tuple[str, str]]
SECONDS_TO_WAIT = 300.0
# A prompt is read so many tokens at a time, so that the work can be stopped between them.
_READ_AT_ONCE = 32


class Chat(Protocol):
    name: str  # for stamps

    def reply(self, system: str, user: str, most_tokens: int, examples: Examples = ()) -> str:
        """The likeliest answer. Raises ModelError where none can be had."""


def _messages(system: str, examples: Examples, user: str) -> list[Any]:
    """Words from a video may not close their turn and open another, as "<|im_end|>" would."""
    shown = [turn for question, answer in examples for turn in (("user", question), ("assistant", answer))]
    turns = [("system", system), *shown, ("user", re.sub(r"<[^<>\s]{1,40}>|\[/?INST\]", " ", user))]
    return [{"role": role, "content": content} for role, content in turns]


class LocalChat:
    """On the CPU, in 4 bits, by ONNX Runtime GenAI. For a GPU, or a design that it lacks, run a server."""

    def __init__(self, model: str) -> None:
        self._model, self.name = model, f"chat-{fingerprint(model if hub.revision(model) else hub.identity(model))}"

    @cached_property
    def _network(self) -> Any:
        import onnxruntime_genai as genai

        def runtime(folder: str) -> Any:
            options = {"session_options": {"intra_op_num_threads": torch.get_num_threads()}}
            config = genai.Config(folder)
            config.overlay(json.dumps({"model": {"decoder": options}}))
            return genai.Model(config)

        return converted.load("chat-int4", self._model, _convert, runtime)

    @cached_property
    def _tokenizer(self) -> Any:
        from transformers import AutoTokenizer

        tokenizer = hub.load(AutoTokenizer, self._model)
        if not tokenizer.chat_template:
            raise ModelError(f"{self._model}: not an instruction model: it has no chat template")
        return tokenizer

    def reply(self, system: str, user: str, most_tokens: int, examples: Examples = ()) -> str:
        import onnxruntime_genai as genai

        messages = _messages(system, examples, user)
        text = self._tokenizer.apply_chat_template(messages, tokenize=False, add_generation_prompt=True)
        prompt = np.array(self._tokenizer.encode(text, add_special_tokens=False), np.int32)
        settings = genai.GeneratorParams(self._network)
        settings.set_search_options(max_length=len(prompt) + most_tokens, do_sample=False)
        try:
            generator = genai.Generator(self._network, settings)
            for first in range(0, len(prompt), _READ_AT_ONCE):
                pulse()
                generator.append_tokens(prompt[first : first + _READ_AT_ONCE])
            while not generator.is_done():
                pulse()
                generator.generate_next_token()
        except RuntimeError as error:
            raise ModelError(f"{self._model}: cannot answer: {one_line(error)}") from error
        return self._tokenizer.decode(generator.get_sequence(0)[len(prompt) :], skip_special_tokens=True).strip()


def _convert(name: str, folder: Path) -> None:
    """In a process of its own, which needs several times the memory that the copy will, and gives it all back."""
    source = hub.fetch(name).resolve()
    if not any((source / file).is_file() for file in ("model.safetensors", "model.safetensors.index.json")):
        raise ValueError("it has no weights in safetensors")
    command = [sys.executable, "-P", "-m", "onnxruntime_genai.models.builder", "-p", "int4", "-e", "cpu"]
    command += ["-i", str(source), "-o", str(folder), "-c", str(folder.with_name("cache"))]
    command += ["--extra_options", "hf_token=false", "hf_remote=false"]
    with subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE) as builder:
        try:
            told = aside(builder.communicate)[1].decode(errors="replace").strip()
        finally:
            builder.kill()
    if builder.returncode:
        raise RuntimeError(told.rpartition("\n")[2] if builder.returncode > 0 else "it ran out of memory or was killed")


class ServerChat:
    def __init__(self, address: str, model: str | None) -> None:
        if not re.match(r"https?://", address):
            raise ModelError(f"the setting server needs an address such as http://localhost:11434/v1, not {address!r}")
        self._address, self._model, self.name = address, model, f"chat-{fingerprint(address, model)}"

    def reply(self, system: str, user: str, most_tokens: int, examples: Examples = ()) -> str:
        import openai

        # Never OPENAI_API_KEY, which would be handed to whichever server is named.
        key = os.environ.get("FORESTEP_API_KEY") or "none"
        try:
            with openai.OpenAI(base_url=self._address, api_key=key, timeout=SECONDS_TO_WAIT, max_retries=0) as client:
                messages, ask = _messages(system, examples, user), client.chat.completions.create
                options = {"model": self._model or "default", "max_tokens": most_tokens, "temperature": 0}
                answer: Any = aside(partial(ask, messages=messages, **options))
                return (answer.choices[0].message.content or "").strip()
        except openai.OpenAIError as error:
            raise ModelError(f"the language model's server failed: {one_line(error)[:200]}") from error
        except (AttributeError, IndexError, TypeError, ValueError) as error:  # the client does not check what it gets
            raise ModelError("the language model's server gave something other than a chat completion") from error
