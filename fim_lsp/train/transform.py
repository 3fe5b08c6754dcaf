"""The FIM transform of Bavarian et al. 2022: from documents to packed rows of tokens."""

import sys
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from random import Random
from typing import Annotated, Literal, TypeVar

from pydantic import BaseModel, ConfigDict, Field

from fim_lsp.evaluate.folder import Source
from fim_lsp.prompt.encoder import Encoder
from fim_lsp.prompt.families import Family
from fim_lsp.prompt.hole import Layout
from fim_lsp.prompt.vocabulary import Vocabulary
from fim_lsp.train.spans import Span, SpanKind, Spans, line_start

T = TypeVar("T")
Weight = Annotated[float, Field(gt=0, allow_inf_nan=False)]
# The tokens before the anchor, those that the model writes, and how many of these are prefix.
Sections = tuple[list[int], list[int], int]

# When fewer tokens than this are left in a row, it is padded.
MIN_PIECE_TOKENS = 32
MIN_SUFFIX_TOKENS = 8
MAX_ANCHOR_LINES = 2


class Recipe(BaseModel):
    """The defaults are those of Bavarian et al."""

    model_config = ConfigDict(extra="forbid", frozen=True)

    context: int = Field(default=2048, ge=MIN_PIECE_TOKENS, le=1 << 20)
    fim_rate: float = Field(default=0.5, ge=0, le=1)
    level: Literal["context", "document"] = "context"
    layouts: dict[Layout, Weight] = Field(default={"psm": 1, "spm-2": 1}, min_length=1)
    spans: dict[SpanKind, Weight] = Field(default={"character": 1}, min_length=1)
    loss: Literal["all", "middle"] = "all"


@dataclass
class Row:
    tokens: list[int] = field(default_factory=list)
    # This says for each token whether predicting it counts in the loss.
    loss: list[bool] = field(default_factory=list)

    def add(self, tokens: list[int], counts: bool) -> None:
        self.tokens += tokens
        self.loss += [counts] * len(tokens)


class Transform:
    def __init__(self, vocabulary: Vocabulary, family: Family, end: int, recipe: Recipe) -> None:
        """`end` is the id of EOT."""
        self._vocabulary, self._end, self.recipe = vocabulary, end, recipe
        self._encoder = Encoder(vocabulary, family, sys.maxsize)
        self._bos = [] if vocabulary.bos is None else [vocabulary.bos]
        self._overhead = 1 + max(
            sum(map(len, self._encoder.arrange(layout, [], []))) for layout in recipe.layouts
        )

    def rows(self, documents: Iterable[Source], seed: int | str = 0) -> Iterator[Row]:
        """Yields rows of `context` tokens, padded with EOT tokens that do not count."""
        pack = self._by_context if self.recipe.level == "context" else self._by_document
        for row in pack(documents, Random(seed)):
            if row.tokens:
                row.add([self._end] * (self.recipe.context - len(row.tokens)), False)
                yield row

    def _by_document(self, documents: Iterable[Source], random: Random) -> Iterator[Row]:
        """Transforms, then cuts rows wherever they are full."""
        row, size = Row(), self.recipe.context
        for _, language, text in documents:
            if random.random() < self.recipe.fim_rate:
                spans = Spans(text, language, self._vocabulary, random)
                span = spans.choose(_draw(self.recipe.spans, random), 0, len(text))
                layout = _draw(self.recipe.layouts, random)
                sections = self._sections(text, 0, span, layout, random)
                suffix = self._vocabulary.encode(text[span[1] :])
                self._add_infill(row, layout, sections, suffix)
            else:
                row.add([*self._bos, *self._vocabulary.encode(text), self._end], True)
            whole = len(row.tokens) // size * size
            for at in range(0, whole, size):
                yield Row(row.tokens[at : at + size], row.loss[at : at + size])
            row = Row(row.tokens[whole:], row.loss[whole:])
        yield row

    def _by_context(self, documents: Iterable[Source], random: Random) -> Iterator[Row]:
        """Transforms each piece of a row. What does not fit opens the next row, so none is lost."""
        row, density = Row(), 3.0
        for _, language, text in documents:
            spans, at = Spans(text, language, self._vocabulary, random), 0
            while at < len(text):
                start, taken = at, len(row.tokens)
                if random.random() < self.recipe.fim_rate:
                    at = self._add_infill_piece(row, text, at, spans, density, random)
                else:
                    at = self._add_plain_piece(row, text, at, density)
                full = self.recipe.context - len(row.tokens) < MIN_PIECE_TOKENS
                if at < len(text):
                    # Pieces are chosen in characters, so that text is tokenized only once.
                    density = (density + (at - start) / max(len(row.tokens) - taken, 1)) / 2
                if at < len(text) or full:
                    yield row
                    row = Row()
        yield row

    def _add_plain_piece(self, row: Row, text: str, at: int, density: float) -> int:
        room = self.recipe.context - len(row.tokens) - len(self._bos) - 1
        tokens, end = self._as_much_as_fits(text, at, room, density)
        row.add(self._bos + tokens + [self._end] * (end == len(text)), True)
        return end

    def _add_infill_piece(
        self, row: Row, text: str, at: int, spans: Spans, density: float, random: Random
    ) -> int:
        room = self.recipe.context - len(row.tokens) - self._overhead
        kind, layout = _draw(self.recipe.spans, random), _draw(self.recipe.layouts, random)
        chars = int((room - MIN_SUFFIX_TOKENS) * density)
        while True:
            span = spans.choose(kind, at, min(at + chars, len(text)))
            head, middle, _ = sections = self._sections(text, at, span, layout, random)
            if (left := room - len(head) - len(middle)) >= MIN_SUFFIX_TOKENS:
                break
            chars = chars * 3 // 4
        suffix, end = self._as_much_as_fits(text, span[1], left, density)
        self._add_infill(row, layout, sections, suffix)
        return end

    def _sections(self, text: str, low: int, span: Span, layout: Layout, rng: Random) -> Sections:
        encode, (start, end) = self._vocabulary.encode, span
        anchor = low if layout == "spm-2" else start
        if layout == "anchored":
            # The anchor stays while a line is typed, so the server may ask for any of that line.
            anchor = start = line_start(text, low, start)
            for _ in range(rng.randint(0, MAX_ANCHOR_LINES)):
                anchor = line_start(text, low, max(anchor - 1, low))
        # Where the middle follows the prefix at once, they are one text, as healing expects.
        tokens, typed = encode(text[anchor:end]), len(text[anchor:start].encode(errors="replace"))
        count, pieces = 0, self._vocabulary.pieces
        while count < len(tokens) and (typed := typed - len(pieces[tokens[count]])) >= 0:
            count += 1
        return encode(text[low:anchor]), tokens, count

    def _add_infill(self, row: Row, layout: Layout, sections: Sections, suffix: list[int]) -> None:
        head, middle, typed = sections
        before, after = self._encoder.arrange(layout, head, suffix)
        row.add(before + after + middle[:typed], self.recipe.loss == "all")
        row.add([*middle[typed:], self._end], True)

    def _as_much_as_fits(
        self, text: str, at: int, room: int, density: float
    ) -> tuple[list[int], int]:
        """Encodes up to `room` tokens of whole characters from `at`, and returns their end too."""
        part = text[at : at + int(1.2 * density * room) + 1]
        while len(tokens := self._vocabulary.encode(part)) > room:
            data = self._vocabulary.decode(tokens[:room])
            part = part[: min(len(data.decode(errors="ignore")), len(part) - 1)]
            if part.encode(errors="replace") == data:
                return tokens[:room], at + len(part)
        return tokens, at + len(part)


def _draw(mix: Mapping[T, float], random: Random) -> T:
    return random.choices(list(mix), list(mix.values()))[0]
