"""How each kind of server is asked for a greedy stream with its likeliest tokens."""

import math
from abc import ABC, abstractmethod
from collections import defaultdict
from collections.abc import AsyncIterator, Container, Iterable
from contextlib import aclosing
from dataclasses import dataclass, field
from typing import Any
from urllib.parse import urlencode

from fim_lsp.engine.remote.server import BadReply, Json, Server, Wait
from fim_lsp.engine.remote.text import CONTROL, END
from fim_lsp.prompt.families import FAMILIES

# vLLM and Ollama give no more than this many.
TOP_LOGPROBS = 20
# Ollama silently drops the start of a longer prompt than this, so every request names it.
OLLAMA_CONTEXT = 8192
PART_OF_A_CHARACTER = "\ufffd"
# A smaller context has no room for a prompt.
MIN_CONTEXT = 128
# Rounding may lift the logarithm of a certain token above zero.
MAX_LOGPROB = 0.01
# Servers hold a character back until it is whole, which may take this many tokens.
CHARACTER_TOKENS = 8


@dataclass(frozen=True)
class Step:
    chosen: str
    # By text, the chosen token included.
    probabilities: dict[str, float]


@dataclass(frozen=True)
class Chunk:
    text: str
    steps: list[Step] = field(default_factory=list)
    # The model wrote its end token, rather than running out of tokens.
    ended: bool = False
    # The prompt's tokens, and how many of them the server's cache held.
    prompt: tuple[int, int] | None = None
    # A token came with no probability, as those do that llama-server took from a draft.
    unscored: bool = False

    def __post_init__(self) -> None:
        if not isinstance(self.text, str) or not all(type(n) is int for n in self.prompt or ()):
            raise TypeError


class Dialect(ABC):
    name: str
    route: str
    # The server loads its model for a completion, and gives that up if the request is dropped.
    loads_on_demand = False

    def __init__(self, server: Server, model: Json) -> None:
        self._server, self._model, self._named = server, model, {"model": model["id"]}

    @abstractmethod
    async def inspect(self) -> tuple[Container[str], int]:
        """The spellings that are one token, and the most bytes that a prompt may have."""

    @abstractmethod
    def body(self, tokens: int) -> Json: ...

    @abstractmethod
    def read(self, event: Json) -> Chunk: ...

    async def chunks(self, prompt: str, tokens: int) -> AsyncIterator[Chunk]:
        body, wrote = self._named | {"prompt": prompt} | self.body(tokens), False
        stream = self._server.stream(self.route, body, self.loads_on_demand)
        with self._server.explained():
            async with aclosing(stream) as events:
                async for event in events:
                    chunk = self.read(event)
                    # The first token is never drafted, but the rest of its character may be.
                    if chunk.unscored and not wrote and chunk.text and chunk.text[0].isascii():
                        raise BadReply("gives no probabilities for its tokens. Update it.")
                    wrote = wrote or bool(chunk.text or chunk.ended)
                    yield chunk
            if not wrote and tokens >= CHARACTER_TOKENS:
                raise BadReply("sent an empty answer, with no token in it. See its log.")

    async def _single_tokens(self, key: str, body: Json) -> set[str]:
        spellings = sorted({token for family in FAMILIES for token in family.tokens})
        replies = {
            one: await self._server.call("/tokenize", body | {key: one}) for one in spellings
        }
        return {one for one, reply in replies.items() if len(reply["tokens"]) == 1}


def _step(chosen: str, logprob: float, top: Iterable[tuple[str, float]], empty: str) -> Step:
    def piece(text: str) -> str:
        return END if CONTROL.fullmatch(text.lstrip(" ▁")) else text or empty

    def probability(value: float) -> float:
        if not value <= MAX_LOGPROB:  # NaN fails this too.
            raise ValueError
        return math.exp(value)

    probabilities: dict[str, float] = {}
    for text, value in list(top) or [(chosen, logprob)]:
        probabilities[piece(text)] = probabilities.get(piece(text), 0.0) + probability(value)
    return Step(piece(chosen), {piece(chosen): probability(logprob)} | probabilities)


def _listed_steps(entries: list[Json] | None) -> list[Step]:
    def text(entry: Json) -> str:
        # llama-server leaves a cut character out of the text, but not out of the bytes.
        return bytes(list(entry.get("bytes") or entry["token"].encode())).decode(errors="replace")

    return [
        _step(text(e), e["logprob"], ((text(r), r["logprob"]) for r in e["top_logprobs"]), END)
        for e in entries or ()
    ]


def _context(tokens: int) -> int:
    if tokens < MIN_CONTEXT:
        raise BadReply(
            f"says that its context holds {int(tokens)} tokens. Give each slot 4,096 or more."
        )
    return int(tokens)


class LlamaServer(Dialect):
    name, route = "llama-server", "/completion"

    async def inspect(self) -> tuple[Container[str], int]:
        async def slot_context(route: str, wait: Wait = "usual") -> Any:
            props = await self._server.call(route, None, wait)
            return props["default_generation_settings"]["n_ctx"]

        context = (self._model.get("meta") or {}).get("n_ctx") or await slot_context("/props")
        if not context:
            # With `--models-dir`, only a named model has a context, and naming it loads it.
            context = await slot_context(f"/props?{urlencode(self._named)}", "loading")
        return await self._single_tokens("content", self._named), 2 * _context(context)

    def body(self, tokens: int) -> Json:
        return {
            "n_predict": tokens,
            "temperature": 0,
            "samplers": ["top_k"],
            "top_k": 1,
            "n_probs": TOP_LOGPROBS,
            "cache_prompt": True,
            "timings_per_token": True,
        }

    def read(self, event: Json) -> Chunk:
        cached = event.get("timings", {}).get("cache_n", 0)
        text, ended = event["content"], event.get("stop_type") == "eos"
        # An end token has no text, and the last event only sums up.
        has_token = bool(text or (event.get("tokens") and not event["stop"]))
        steps = _listed_steps(event.get("completion_probabilities"))
        steps = [] if event["stop"] and not text else steps
        prompt = event["tokens_evaluated"], cached
        return Chunk(text, steps, ended, prompt, unscored=has_token and not steps)


class Vllm(Dialect):
    name, route = "vLLM", "/v1/completions"

    async def inspect(self) -> tuple[Container[str], int]:
        plain = self._named | {"add_special_tokens": False}
        known = await self._single_tokens("prompt", plain)
        # `/v1/models` gives no length for a LoRA adapter, but `/tokenize` does.
        counted = await self._server.call("/tokenize", plain | {"prompt": "x"})
        return known, 2 * _context(counted["max_model_len"])

    def body(self, tokens: int) -> Json:
        return {
            "max_tokens": tokens,
            "temperature": 0,
            "repetition_penalty": 1.0,
            "logprobs": TOP_LOGPROBS,
            "stream_options": {"include_usage": True},
        }

    def read(self, event: Json) -> Chunk:
        if not event["choices"]:
            cached = (event["usage"].get("prompt_tokens_details") or {}).get("cached_tokens")
            return Chunk("", prompt=(event["usage"]["prompt_tokens"], cached or 0))
        choice = event["choices"][0]
        text, ended = choice["text"], choice.get("finish_reason") == "stop"
        scores = choice["logprobs"] or defaultdict(list)
        rows = zip(scores["tokens"], scores["token_logprobs"], scores["top_logprobs"], strict=True)
        steps = [_step(t, p, top.items(), PART_OF_A_CHARACTER) for t, p, top in rows]
        return Chunk(text, steps, ended, unscored=bool(text) and not steps)


class Ollama(Dialect):
    name, route = "Ollama", "/api/generate"
    loads_on_demand = True

    async def inspect(self) -> tuple[Container[str], int]:
        shown = await self._server.call("/api/show", self._named | {"verbose": True}, "first")
        facts = shown["model_info"]
        trained = _context(facts[f"{facts['general.architecture']}.context_length"])
        # A token holds a byte at least, and a quarter is left for the answer.
        return set(facts["tokenizer.ggml.tokens"]), min(trained, OLLAMA_CONTEXT) * 3 // 4

    def body(self, tokens: int) -> Json:
        options = {"temperature": 0, "repeat_penalty": 1.0, "num_ctx": OLLAMA_CONTEXT}
        return {
            "raw": True,
            "logprobs": True,
            "top_logprobs": TOP_LOGPROBS,
            "options": options | {"num_predict": tokens},
        }

    def read(self, event: Json) -> Chunk:
        prompt = (event.get("prompt_eval_count", 0), 0) if event["done"] else None
        text, steps = event["response"], _listed_steps(event.get("logprobs"))
        ended = event.get("done_reason") == "stop"
        return Chunk(text, steps, ended, prompt, unscored=bool(text) and not steps)


def dialect_of(server: Server, model: Json) -> Dialect:
    """Goes by the owner in `/v1/models`. Ollama names the model's publisher there."""
    dialects: dict[str, type[Dialect]] = {"llamacpp": LlamaServer, "vllm": Vllm}
    return dialects.get(model.get("owned_by", ""), Ollama)(server, model)
