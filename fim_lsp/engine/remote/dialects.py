"""How each kind of server is asked for a greedy stream with its likeliest tokens."""

import math
from collections.abc import Awaitable, Callable, Container, Iterable
from dataclasses import dataclass, field
from typing import Any, Protocol

from fim_lsp.engine.remote.text import CONTROL, END
from fim_lsp.errors import UserError
from fim_lsp.prompt.families import FAMILIES

# The most that vLLM and Ollama give.
RIVALS = 20
# Ollama silently drops the start of a longer prompt than this, so it is always told.
OLLAMA_CONTEXT = 8192
PART_OF_A_CHARACTER = "\ufffd"

Json = dict[str, Any]
# Takes a route and a body; without a body it is a GET.
Call = Callable[[str, Json | None], Awaitable[Any]]


@dataclass(frozen=True)
class Step:
    chosen: str
    # By text, the chosen token included.
    probabilities: dict[str, float]


@dataclass(frozen=True)
class Chunk:
    text: str
    steps: list[Step] = field(default_factory=list)
    # The model ended it, and not the budget.
    ended: bool = False
    # The prompt's tokens, and how many of them the server's cache held.
    prompt: tuple[int, int] | None = None


class Dialect(Protocol):
    name: str
    route: str

    async def inspect(self, call: Call, model: Json) -> tuple[Container[str], int]:
        """The spellings that are one token, and the most bytes that a prompt may have."""

    def body(self, tokens: int) -> Json: ...

    def read(self, event: Json) -> Chunk: ...


def _step(chosen: str, logprob: float, rivals: Iterable[tuple[str, float]], empty: str) -> Step:
    def piece(text: str) -> str:
        return END if CONTROL.fullmatch(text.lstrip(" ▁")) else text or empty

    probabilities: dict[str, float] = {}
    for text, value in list(rivals) or [(chosen, logprob)]:
        probabilities[piece(text)] = probabilities.get(piece(text), 0.0) + math.exp(value)
    return Step(piece(chosen), {piece(chosen): math.exp(logprob)} | probabilities)


def _listed_steps(entries: list[Json] | None) -> list[Step]:
    def text(entry: Json) -> str:
        # llama-server leaves a cut character out of the text, but not out of the bytes.
        return bytes(entry.get("bytes") or entry["token"].encode()).decode(errors="replace")

    return [
        _step(text(e), e["logprob"], ((text(r), r["logprob"]) for r in e["top_logprobs"]), END)
        for e in entries or ()
    ]


async def _single_tokens(call: Call, body: Callable[[str], Json]) -> set[str]:
    spellings = sorted({token for family in FAMILIES for token in family.tokens})
    return {one for one in spellings if len((await call("/tokenize", body(one)))["tokens"]) == 1}


class LlamaServer:
    name, route = "llama-server", "/completion"

    async def inspect(self, call: Call, model: Json) -> tuple[Container[str], int]:
        known = await _single_tokens(call, lambda text: {"model": model["id"], "content": text})
        context = (model.get("meta") or {}).get("n_ctx")
        context = context or (await call("/props", None))["default_generation_settings"]["n_ctx"]
        return known, 2 * context

    def body(self, tokens: int) -> Json:
        return {
            "n_predict": tokens,
            "temperature": 0,
            "samplers": ["top_k"],
            "top_k": 1,
            "n_probs": RIVALS,
            "cache_prompt": True,
            "timings_per_token": True,
        }

    def read(self, event: Json) -> Chunk:
        cached = event.get("timings", {}).get("cache_n", 0)
        steps = [] if event["stop"] else _listed_steps(event.get("completion_probabilities"))
        ended = event.get("stop_type") == "eos"
        return Chunk(event["content"], steps, ended, (event["tokens_evaluated"], cached))


class Vllm:
    name, route = "vLLM", "/v1/completions"

    async def inspect(self, call: Call, model: Json) -> tuple[Container[str], int]:
        plain = {"model": model["id"], "add_special_tokens": False}
        known = await _single_tokens(call, lambda text: plain | {"prompt": text})
        # A LoRA adapter's card names no length.
        return known, 2 * (await call("/tokenize", plain | {"prompt": "x"}))["max_model_len"]

    def body(self, tokens: int) -> Json:
        return {
            "max_tokens": tokens,
            "temperature": 0,
            "repetition_penalty": 1.0,
            "logprobs": RIVALS,
            "stream_options": {"include_usage": True},
        }

    def read(self, event: Json) -> Chunk:
        if not event["choices"]:
            cached = (event["usage"].get("prompt_tokens_details") or {}).get("cached_tokens")
            return Chunk("", prompt=(event["usage"]["prompt_tokens"], cached or 0))
        choice = event["choices"][0]
        odds = choice["logprobs"]
        rows = zip(odds["tokens"], odds["token_logprobs"], odds["top_logprobs"], strict=True)
        steps = [_step(t, p, top.items(), PART_OF_A_CHARACTER) for t, p, top in rows]
        return Chunk(choice["text"], steps, choice.get("finish_reason") == "stop")


class Ollama:
    name, route = "Ollama", "/api/generate"

    async def inspect(self, call: Call, model: Json) -> tuple[Container[str], int]:
        facts = (await call("/api/show", {"model": model["id"], "verbose": True}))["model_info"]
        trained = facts[f"{facts['general.architecture']}.context_length"]
        # A token holds a byte at least, and a quarter is left for the answer.
        return set(facts["tokenizer.ggml.tokens"]), min(trained, OLLAMA_CONTEXT) * 3 // 4

    def body(self, tokens: int) -> Json:
        options = {"temperature": 0, "repeat_penalty": 1.0, "num_ctx": OLLAMA_CONTEXT}
        return {
            "raw": True,
            "logprobs": True,
            "top_logprobs": RIVALS,
            "options": options | {"num_predict": tokens},
        }

    def read(self, event: Json) -> Chunk:
        if event["response"] and not event.get("logprobs"):
            raise UserError("This Ollama gives no probabilities. Update it.")
        prompt = (event.get("prompt_eval_count", 0), 0) if event["done"] else None
        steps = _listed_steps(event.get("logprobs"))
        return Chunk(event["response"], steps, event.get("done_reason") == "stop", prompt)


def dialect_of(model: Json) -> Dialect:
    """By the owner in `/v1/models`, which all three serve. Ollama names the model's publisher."""
    dialects: dict[str, Dialect] = {"llamacpp": LlamaServer(), "vllm": Vllm()}
    return dialects.get(model.get("owned_by", ""), Ollama())
