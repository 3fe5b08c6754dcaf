"""The way of a request for the next edit, from the user's last edits to one offer."""

import asyncio
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from functools import partial
from typing import NamedTuple, TypeVar

from fim_lsp.context.project import Project
from fim_lsp.engine.interface import Engine
from fim_lsp.suggest.next_edit.candidate import Candidate, Key
from fim_lsp.suggest.next_edit.ignored import Ignored
from fim_lsp.suggest.next_edit.ranking import BAR, propose
from fim_lsp.suggest.next_edit.reversals import Reversals
from fim_lsp.suggest.next_edit.review.opinions import DOUBTFUL, Opinion, needs_opinion, opinion_in
from fim_lsp.suggest.next_edit.review.prompts import request_about
from fim_lsp.suggest.next_edit.review.reviewer import Reviewer
from fim_lsp.suggest.next_edit.safety import is_harmless
from fim_lsp.suggest.next_edit.scene import MAX_CHARS, Scene, Trees
from fim_lsp.suggest.next_edit.sources import Reach, Sources
from fim_lsp.workspace.documents import Document

T = TypeVar("T")

REASONS = {
    "none": "No next edit has been asked for in this text.",
    "off": "Next edits are switched off, by the setting next_edit.",
    "refused": "This document gets no suggestions.",
    "too-large": f"A file of more than {MAX_CHARS:,} characters gets no next edits.",
    "no-edits": "Next edits follow from your own, and there are none to learn from yet.",
    "no-place": "No other place seems to need an edit like your last ones.",
    "undone": "The next edit would bring back what you undid or replaced.",
    "syntax": "The next edit would add a syntax error.",
    "unjudged": "The model is judging a next edit.",
    "unsure": "The next edit is too doubtful to offer.",
    "stale": "The text changed while the next edit was being found.",
    "dismissed": "You dismissed the next edit, so it will not come back.",
    "offered": "A next edit was offered.",
}

# If the model is this slow or this busy, the rules decide alone.
WAIT_SECONDS = 2.0

# Completion parses in another thread, so a key never queues behind the rules.
_THREAD = ThreadPoolExecutor(1, "next-edit")


class Advice(NamedTuple):
    # A key of `REASONS`.
    reason: str
    candidate: Candidate | None = None
    # The candidate's key as the rule gave it, before the model filled its hole.
    key: Key | None = None


class Advisor:
    def __init__(self, project: Project, is_completing: Callable[[], bool] = bool) -> None:
        self.reach, self.reviewer = Reach.OPEN_DOCUMENTS, Reviewer(is_completing)
        self._project, self._trees, self._reversals = project, Trees(), Reversals()
        self._dismissed, self._ignored = frozenset[Key](), Ignored()

    def changed(self, old: Document, new: Document) -> None:
        self._reversals.changed(old, new)
        self._ignored.changed(old, new)

    def dismiss(self, key: Key) -> None:
        self._dismissed |= {key}

    def forget(self, uri: str) -> None:
        _THREAD.submit(self._trees.forget, uri)

    async def advise(self, document: Document, cursor: int, engine: Engine | None) -> Advice:
        if not self._project.gate.settings.next_edit:
            return Advice("off")
        sources = Sources(self._project, document, self.reach)
        if not sources.access.allows_own():
            return Advice("refused")
        if len(document.text) > MAX_CHARS:
            return Advice("too-large")
        if not sources.history:
            return Advice("no-edits")

        candidates = await _off_loop(partial(self._propose, sources, cursor))
        advice = await _off_loop(partial(self._choose, candidates, engine))
        if engine and advice.candidate and advice.reason == "unjudged":
            ask = partial(self._ask, engine, sources, advice.candidate)
            with suppress(TimeoutError):
                async with asyncio.timeout(WAIT_SECONDS):
                    await self.reviewer.wait_for(advice.candidate.key, ask)
            # There is time for one opinion. After a veto, a like candidate is not offered unjudged.
            answered = advice.key in self.reviewer.opinions
            left = [one for one in candidates if not (answered and self._is_unjudged(one, engine))]
            advice = await _off_loop(partial(self._choose, left, None))
        if not (advice.candidate and advice.key):
            return advice

        now = Sources(self._project, document, self.reach)
        if not (now.holds(document) and now.holds(advice.candidate.document)):
            return Advice("stale")
        self._ignored.offered(advice.key, advice.candidate, document, cursor)
        # The model reads the next place while the user is at this one.
        following = next((one for one in candidates if one.key != advice.key), None)
        if engine and following and self._is_unjudged(following, engine):
            self.reviewer.start(following.key, partial(self._ask, engine, sources, following))
        return advice

    def _propose(self, sources: Sources, cursor: int) -> list[Candidate]:
        own, others = sources.own, list(sources.others())
        table, history = self._project.index.table(own.language), sources.history
        scene = Scene(
            own, cursor, history, others, table, sources.read, self._dismissed, self._trees
        )
        weighed = map(self._ignored.weighed, propose(scene, DOUBTFUL))
        return [one for one in weighed if one.confidence >= DOUBTFUL]

    def _choose(self, candidates: list[Candidate], engine: Engine | None) -> Advice:
        """The best that may be offered. With an engine, it may be one that is yet to be judged."""
        opinions, reasons = self.reviewer.opinions, []
        judged = ((opinions.get(one.key, Opinion()).applied_to(one), one.key) for one in candidates)
        for one, key in sorted(judged, key=lambda pair: -pair[0].confidence):
            pending = engine and key not in opinions and needs_opinion(one, engine.info)
            if one.hole and one.hole[0] == one.hole[1]:
                objection = None if pending else "unsure"
            elif one.confidence < BAR and not pending:
                objection = "unsure"
            elif self._reversals.is_reversal(one):
                objection = "undone"
            else:
                objection = None if is_harmless(one, self._trees) else "syntax"
            if not objection:
                return Advice("unjudged" if pending else "offered", one, key)
            reasons.append(objection)
        return Advice(reasons[0] if reasons else "no-place")

    def _is_unjudged(self, candidate: Candidate, engine: Engine) -> bool:
        return candidate.key not in self.reviewer.opinions and needs_opinion(candidate, engine.info)

    async def _ask(self, engine: Engine, sources: Sources, candidate: Candidate) -> Opinion:
        project, mask = self._project, bool(self._project.gate.settings.endpoint)
        layout = project.gate.settings.as_served((await engine.ready()).self_check).layout
        given = candidate, sources.access, project.index, sources.history, mask, layout
        if not (prompt := await _off_loop(partial(request_about, *given))):
            return Opinion()
        request, origins = prompt
        await engine.ready()  # The gate's rules may change while the model loads.
        if not project.allows(sources.own, None, origins):
            return Opinion()
        opinion = opinion_in(await engine.run(request, "background"), candidate)
        # If the model's text does not parse, the rule's guess stands.
        parses = await _off_loop(partial(is_harmless, opinion.applied_to(candidate), self._trees))
        return opinion if parses else Opinion()


async def _off_loop(work: Callable[[], T]) -> T:
    return await asyncio.get_running_loop().run_in_executor(_THREAD, work)
