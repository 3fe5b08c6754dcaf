"""What an engine is asked, and what it answers. All of it is plain data."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Literal, NamedTuple, Protocol

from fim_lsp.prompt.hole import Hole
from fim_lsp.prompt.layouts import Arrangement
from fim_lsp.syntax.stopping import Boundary, StopCondition

MAX_CANDIDATES = 8
MAX_ANSWER_TOKENS = 256

End = Literal["eot", "unsure", "deadline", "unread", "budget", "repeat", Boundary]
# An answer with one of these ends is whole. Any other was cut short.
FINISHED: frozenset[End] = frozenset({"eot", "line", "scope", "suffix"})
# In a branch, this stands for any of the tokens that are too unlikely to be listed.
OTHER_TOKEN = "\0"


class Interrupted(Exception):
    """The request was cancelled, or was preempted by a more urgent one."""


@dataclass(frozen=True)
class KnownHole:
    """One of the self-check's holes, as it is served in each of `layouts.ARRANGEMENTS`."""

    holes: tuple[Hole, ...]
    middle: str


@dataclass(frozen=True)
class SelfCheck:
    """What the self-check found."""

    # What to serve, unless the user has set a layout.
    arrangement: Arrangement
    # Whether any arrangement works.
    fills_in: bool
    # Of so many holes it filled so many. In so many it wrote the middle, but may not have stopped.
    holes: int
    filled: int
    written: int
    filled_by_default: int


@dataclass(frozen=True)
class EngineOptions:
    model: str | None = None
    threads: int | None = None
    gpu_layers: int | None = None
    cache_tokens: int | None = None
    idle_minutes: float = 30
    endpoint: str | None = None
    endpoint_model: str | None = None
    # A local model that was never checked is checked on these: in idle time, or before it is ready.
    known_holes: tuple[KnownHole, ...] = ()
    check_at_once: bool = False


@dataclass(frozen=True)
class ModelInfo:
    name: str
    family: str
    gpu: bool
    threads: int
    # llama.cpp's own list of the instructions that it was built for, or the kind of server.
    features: str
    # Measured while loading: one token of a long prompt, and one generated token.
    prompt_token_ms: float
    answer_token_ms: float
    # The host that code is sent to; empty if it stays on this machine.
    endpoint: str = ""
    # Something that the user should be told once.
    notice: str = ""
    # The start of the notice that is about the model itself. The rest is about the GPU.
    model_notice: str = ""
    # The most tokens that fit in a frame.
    frame_tokens: int = 1 << 20
    # How much text can be read ahead of time and kept, to serve every cursor in it later.
    segment_tokens: int = 0
    # None until the model's file has been checked, and for an endpoint.
    self_check: SelfCheck | None = None


@dataclass(frozen=True)
class Complete:
    """Asks for text that fills the hole."""

    hole: Hole
    stop: StopCondition = field(default_factory=StopCondition)
    max_tokens: int = MAX_ANSWER_TOKENS
    # Decoding stops after the token that takes the probability of the whole answer below this.
    confidence: float = 0.0
    # After the first evaluation, another is begun only if it should end within this time.
    deadline_ms: float | None = None
    # If a local model would have to read more of the prompt than this, its answer is `UNREAD`.
    max_unread: int | None = None
    candidates: int = 1
    # Text that the answer may well repeat. It changes the speed, never the answer.
    drafts: str = ""


@dataclass(frozen=True)
class Warm:
    """Only brings the prompt into the KV cache."""

    hole: Hole


@dataclass(frozen=True)
class Render:
    """Asks for `Answer.prompt` and `Answer.unread`. Nothing is evaluated, or sent to a server."""

    hole: Hole


@dataclass(frozen=True)
class Score:
    """Asks how likely each text is to come next. An endpoint cannot tell, and gives none back."""

    hole: Hole
    texts: tuple[str, ...]


Request = Complete | Warm | Render | Score
# Nobody waits for a background request, so it is interrupted even in the middle of a batch.
Lane = Literal["waited", "background"]


class Caller(NamedTuple):
    """Whom a model works for. It polls `interrupted` between any two steps."""

    interrupted: Callable[[], bool] = bool
    client: int = 0
    lane: Lane = "waited"


@dataclass(frozen=True)
class Candidate:
    text: str
    end: End
    log_probability: float = 0.0
    tokens: int = 0
    # A guess at what follows an unsure end; it tells whether the last word is whole.
    beyond: str = ""
    # Greedy decoding also gives the texts that it passed over, each up to its first token of its
    # own, and last the text that it chose. Their probabilities add up to one.
    branches: tuple[tuple[str, float], ...] = ()


UNREAD = Candidate("", "unread")


@dataclass
class Usage:
    prompt_tokens: int = 0
    # Tokens that went through the model: those of the prompt, the answer's own, and drafts.
    prompt_evaluated: int = 0
    answer_evaluated: int = 0
    drafts_evaluated: int = 0
    # Time inside llama.cpp, and in the engine as a whole.
    model_ms: float = 0.0
    engine_ms: float = 0.0

    def add(self, other: "Usage") -> None:
        for name, value in vars(other).items():
            # The requests share one prompt, and one that is answered from a cache reports none.
            join = max if name == "prompt_tokens" else sum
            setattr(self, name, join([getattr(self, name), value]))


@dataclass(frozen=True)
class Answer:
    candidates: tuple[Candidate, ...]
    usage: Usage = field(default_factory=Usage)
    # The prompt as text, and how many of its tokens are not in the KV cache.
    prompt: str = ""
    unread: int = 0


class Engine(Protocol):
    """Failures are `UserError`s. A request is stopped by cancelling its coroutine."""

    @property
    def epoch(self) -> int:
        """Changes as soon as the engine's process is gone, and its KV cache with it."""

    @property
    def info(self) -> ModelInfo | None:
        """None until the model is loaded."""

    async def ready(self) -> ModelInfo: ...

    async def run(self, request: Request, lane: Lane = "waited") -> Answer: ...
