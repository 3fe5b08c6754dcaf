"""Answers a request in the cheapest way there is, and puts idle time to use."""

import asyncio
import re
import time
from collections.abc import Coroutine
from contextlib import suppress
from dataclasses import replace
from functools import partial
from typing import NamedTuple

from fim_lsp.context.cursor import CursorContext
from fim_lsp.context.project import GatedContext, Project
from fim_lsp.context.thread import off_loop, until_cancelled
from fim_lsp.context.window import (
    LONG_TAIL_BYTES,
    PromptWindow,
    PromptWindows,
    affordable,
    chars,
    new_window,
)
from fim_lsp.engine.interface import (
    Answer,
    Candidate,
    Complete,
    Engine,
    Lane,
    Render,
    Request,
    Usage,
    Warm,
)
from fim_lsp.errors import UserError
from fim_lsp.prompt.hole import Hole
from fim_lsp.settings import Settings
from fim_lsp.suggest.completion.invoked import find_alternatives
from fim_lsp.suggest.completion.names import finish_name
from fim_lsp.suggest.completion.offer import Offer
from fim_lsp.suggest.outcome import Dropped, Outcome
from fim_lsp.suggest.postprocess.filters import cut_at_marker
from fim_lsp.suggest.postprocess.fit import Fit, fit
from fim_lsp.syntax.check import Soundness
from fim_lsp.syntax.excerpts import Excerpts
from fim_lsp.workspace.documents import Document, Edit, Snapshot

# A shorter suggestion is no quicker to accept than to type, unless it also says that the line ends.
MIN_CHARS = 2
# A prompt is read only in a pause: a passing cursor needs none, and each key would abort a batch.
PAUSE_SECONDS = 0.3
# Where the editor names no cursor, a file this short will likely be written on at its end.
SHORT_FILE_CHARS = 2000


class Withdrawn(Exception):
    """The gate no longer lets some text of a prompt through. Its windows have been forgotten."""


class _Prompt(NamedTuple):
    hole: Hole
    document: Document
    window: PromptWindow


class Suggester:
    def __init__(self, engine: Engine, settings: Settings, project: Project) -> None:
        self._engine, self._settings, self._project = engine, settings, project
        project.gate.settings = settings
        self._excerpts = Excerpts()
        self._windows = PromptWindows()
        # The wide window that idle time is reading.
        self._widening = PromptWindows()
        self._offers: list[Offer] = []
        self._idle_work: asyncio.Task[None] | None = None
        self._last: _Prompt | None = None
        # Offers may repeat any of the prompt that they came from.
        self._offered_from: _Prompt | None = None
        self._asked_at = 0.0

    async def suggest(self, snapshot: Snapshot) -> Outcome:
        self._asked_at = time.monotonic()
        self._project.gate.asked_in(snapshot.document.uri)
        if snapshot.selected:
            return await self._extend_selection(snapshot, snapshot.selected)
        if not snapshot.invoked and (edit := await self._type_through(snapshot)):
            basis = self._offered_from
            if basis and self._project.allows(basis.document, basis.window.surroundings):
                return Outcome("typed-through", (edit,))
            self._offers = []
        reason = self._project.refusal(snapshot.document)
        if reason := reason or (None if snapshot.invoked else self._quiet(snapshot)):
            return Outcome(reason)
        self.rest()
        (context, gated), usage = await off_loop(self._contexts, snapshot), Usage()
        try:
            ask = self._ask_invoked if snapshot.invoked else self._ask_while_typing
            offers: dict[Edit, Offer] = {}
            for offer in (Offer.of(found, context) for found in await ask(context, gated, usage)):
                if (edit := offer.edit(snapshot)) and len(offers) < self._settings.alternatives:
                    offers.setdefault(edit, offer)
            if not offers:
                raise Dropped("nothing-missing")
            edit, offer = next(iter(offers.items()))
            if not (snapshot.invoked or offer.fit.whole) and len(edit.text) < MIN_CHARS:
                raise Dropped("unsure")
        except Withdrawn:
            return await self.suggest(snapshot)
        except Dropped as dropped:
            self._start_idle(snapshot, self._use_idle_time(context, gated, None))
            return Outcome(dropped.reason, usage=usage)
        self._offers, self._offered_from = list(offers.values()), self._last
        self._start_idle(snapshot, self._use_idle_time(context, gated, self._offers[0]))
        return Outcome("offered", tuple(offers), usage)

    def warm(self, document: Document, cursor: int | None) -> None:
        """Parses, and reads the prompt for a place where the user may be about to type."""
        if cursor is None and len(document.text) <= SHORT_FILE_CHARS:
            cursor = len(document.text)
        snapshot = Snapshot(document, cursor or 0)

        async def work() -> None:
            await asyncio.sleep(PAUSE_SECONDS)
            context, gated = await off_loop(self._contexts, snapshot)
            edited = document.edited_at is not None
            if cursor is not None and self._project.gate.may_read_ahead(document.uri, edited):
                with suppress(UserError, Withdrawn):
                    await self._engine.ready()
                    window = await self._window_now(gated)
                    await self._run(Warm(window.hole(gated)), document, window, "background")
                    await self._use_idle_time(context, gated, None)

        on_offer = any(offer.edit(snapshot) for offer in self._offers)
        if not on_offer and not self._project.refusal(document):
            self._start_idle(snapshot, work())

    def rest(self) -> None:
        if self._idle_work:
            self._idle_work.cancel()

    def forget(self, uri: str) -> None:
        if self._idle_work and self._idle_work.get_name() == uri:
            self.rest()
        self._windows.forget(uri)
        self._widening.forget(uri)
        self._excerpts.forget(uri)
        self._project.gate.forget(uri)
        self._offers = [offer for offer in self._offers if offer.uri != uri]

    async def last_prompt(self) -> str:
        self.rest()
        with suppress(Withdrawn):
            if self._last:
                hole, document, window = self._last
                return (await self._run(Render(hole), document, window)).prompt
        return ""

    async def _run(
        self, request: Request, document: Document, window: PromptWindow, lane: Lane = "waited"
    ) -> Answer:
        """The one way to the engine. The rules may have changed since the window was pinned."""
        await self._engine.ready()
        if not self._project.allows(document, window.surroundings):
            self._windows.forget(window.uri)
            self._widening.forget(window.uri)
            self._offers = []
            raise Withdrawn
        return await self._engine.run(request, lane)

    def _start_idle(self, snapshot: Snapshot, work: Coroutine[None, None, None]) -> None:
        self.rest()
        self._idle_work = asyncio.create_task(work, name=snapshot.document.uri)

    def _quiet(self, snapshot: Snapshot) -> str | None:
        if re.match(r"\w", snapshot.document.text[snapshot.cursor : snapshot.cursor + 1]):
            return "mid-word"
        if snapshot.deleting:
            return "deleting"
        return None if self._engine.info else "loading"

    def _context(self, snapshot: Snapshot) -> CursorContext:
        document = snapshot.document
        excerpt = self._excerpts.at(document.uri, document.language, document.text, snapshot.cursor)
        return CursorContext(snapshot, excerpt)

    def _contexts(self, snapshot: Snapshot) -> tuple[CursorContext, GatedContext]:
        context = self._context(snapshot)
        context.stop_condition()  # It scans the excerpt once, which is better done in this thread.
        return context, self._project.gated(context)

    async def _type_through(self, snapshot: Snapshot) -> Edit | None:
        for offer in () if snapshot.deleting else self._offers:
            if edit := offer.edit(snapshot):
                # What was typed may have mended the file, which the rest must not break again.
                if offer.fit.sound and offer.fit.soundness >= Soundness.CLEAN:
                    return edit
                now = await off_loop(lambda: self._context(snapshot).check.verdict())
                return None if now.soundness > offer.fit.soundness else edit
        return None

    async def _extend_selection(self, snapshot: Snapshot, selected: Edit) -> Outcome:
        """Asks as if the menu's item were there; editors show only what extends it."""
        document = replace(snapshot.document, text=selected.applied_to(snapshot.document.text))
        outcome = await self.suggest(
            Snapshot(document, selected.start + len(selected.text), snapshot.invoked)
        )
        insertions = (edit for edit in outcome.edits if edit.start == edit.end)
        edits = tuple(replace(selected, text=selected.text + edit.text) for edit in insertions)
        return replace(
            outcome, edits=edits, reason="menu" if outcome.edits and not edits else outcome.reason
        )

    def _typing_task(
        self, context: CursorContext, window: PromptWindow, gated: GatedContext
    ) -> Complete:
        return Complete(
            window.hole(gated),
            context.stop_condition(),
            self._settings.max_tokens,
            confidence=0.73 - 0.6 * self._settings.eagerness,
            # A wrong end spoils a right start, and the rest is offered after accepting anyway.
            further_confidence=0.93 - 0.56 * self._settings.eagerness,
            deadline_ms=self._settings.latency_ms,
            drafts="" if self._settings.endpoint else self._drafts(context),
        )

    def _drafts(self, context: CursorContext) -> str:
        """The last suggestions, and how this line's end goes on elsewhere in the open files."""
        own = (offer for offer in self._offers if offer.uri == context.snapshot.document.uri)
        last = "".join(f"{offer.before[-40:]}{offer.middle}\n" for offer in own)
        return self._project.continuations(context) + last

    async def _ask_while_typing(
        self, context: CursorContext, gated: GatedContext, usage: Usage
    ) -> list[Fit]:
        window = await self._window_now(gated)
        task = self._typing_task(context, window, gated)
        answer = (await self._decode(context, window, usage, task))[0]
        return [await off_loop(lambda: fit(finish_name(answer, context, task.confidence), context))]

    async def _ask_invoked(
        self, context: CursorContext, gated: GatedContext, usage: Usage
    ) -> list[Fit]:
        await self._engine.ready()
        window = self._windows.follow(gated, self._settings.anchor_lines)
        if not window or not self._project.is_current(window.surroundings, gated):
            window = await self._wide_window(gated)
        self._windows.keep(window)
        most, count = self._settings.max_tokens, self._settings.alternatives
        task = Complete(window.hole(gated), context.stop_condition(), most, candidates=count)
        return await find_alternatives(task, context, partial(self._decode, context, window, usage))

    async def _decode(
        self, context: CursorContext, window: PromptWindow, total: Usage, task: Complete
    ) -> tuple[Candidate, ...]:
        document = context.snapshot.document
        self._last = _Prompt(task.hole, document, window)
        answer = await self._run(task, document, window)
        total.add(answer.usage)
        family = (await self._engine.ready()).family
        return tuple(cut_at_marker(candidate, family) for candidate in answer.candidates)

    async def _window_now(self, context: GatedContext) -> PromptWindow:
        """The window that is warm, or a small one."""
        info = self._engine.info or await self._engine.ready()
        window = self._windows.follow(context, self._settings.anchor_lines)
        size = affordable(self._settings, info, wide=False)
        window = window or await off_loop(new_window, context, self._settings, size, None)
        self._windows.keep(window)
        return window

    async def _wide_window(self, context: GatedContext) -> PromptWindow:
        size = affordable(self._settings, await self._engine.ready(), wide=True)
        room = chars(size.passages) if self._settings.project_context else 0
        surroundings = await self._project.surroundings(context, room)
        return await asyncio.to_thread(new_window, context, self._settings, size, surroundings)

    async def _use_idle_time(
        self, context: CursorContext, gated: GatedContext, offer: Offer | None
    ) -> None:
        with suppress(UserError, Withdrawn):
            snapshot, lines = context.snapshot, self._settings.anchor_lines
            window = self._windows.follow(gated, lines)
            if window and offer:
                await self._prefetch(context, offer, window)
            while (left := self._asked_at + PAUSE_SECONDS - time.monotonic()) > 0:
                await asyncio.sleep(left)
            uri, text = snapshot.document.uri, snapshot.document.text
            await until_cancelled(partial(self._excerpts.refresh, uri, text, snapshot.cursor))
            context, gated = await off_loop(self._contexts, snapshot)
            better = self._windows.follow(gated, lines, LONG_TAIL_BYTES)
            if not better or not self._project.is_current(better.surroundings, gated):
                # The same one is taken up after every key, until it is warm.
                better = self._widening.follow(gated, lines, LONG_TAIL_BYTES)
                better = better or await self._wide_window(gated)
                self._widening.keep(better)
            if better is not window:
                task = Warm(better.hole(gated))
                await self._run(task, context.snapshot.document, better, "background")
                self._windows.keep(better)
                self._widening.forget(better.uri)

    async def _prefetch(self, context: CursorContext, offer: Offer, window: PromptWindow) -> None:
        """The engine remembers its results, so the request after accepting finds them there."""
        ends_line = offer.fit.whole and not context.rest.strip()
        written = offer.middle + "\n" if ends_line else offer.fit.text
        await asyncio.sleep(0)  # The reply goes out first.
        then = context.after_writing(written, offer.middle[len(written) :])
        task = self._typing_task(then, window, self._project.gated(then))
        task = replace(task, deadline_ms=None)
        await self._run(task, then.snapshot.document, window, "background")
