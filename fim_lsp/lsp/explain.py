"""Answers the user's questions: is this document served, why is nothing shown, what is asked."""

from dataclasses import asdict

from lsprotocol import types

from fim_lsp.errors import UserError
from fim_lsp.lsp.buffer import Buffer
from fim_lsp.lsp.reasons import ON, UNCERTAIN_CURSOR, Attempt, Reason, known
from fim_lsp.lsp.session import Session
from fim_lsp.suggest.check_report import complaint
from fim_lsp.suggest.completion.sender import ShownPrompt
from fim_lsp.workspace.rules import BUILT_IN, Rules

# A request's reason of this kind has passed, unless it is found to hold now.
_PASSING = ("disabled", "excluded", "loading", "dismissed", "deleting", "out-of-step")


def document_status(session: Session, uri: str) -> Reason:
    session.current_suggester()  # It reads the config file again, if that has changed.
    if not (buffer := session.documents.buffers.get(uri)):
        return session.documents.absence(uri)
    gate, origin, rules = session.project.gate, buffer.document.origin, Rules()
    if gate.is_off_in_editor(origin, rules):
        return "disabled", "The editor has switched suggestions off for this document."
    if language := gate.disabled_language(origin):
        source = session.configuration.source_of("disabled_languages")
        return "disabled", f"Suggestions are off for {language}, by disabled_languages in {source}."
    if (rule := gate.excluded_by(origin, rules)) == BUILT_IN:
        return "excluded", "This file is excluded by the built-in rule on files that hold secrets."
    return ("excluded", f"This file is excluded by {rule}.") if rule else ON


def explain_last(session: Session) -> dict[str, object]:
    attempt = session.last_attempt
    if attempt.reason[0] in ("none", "loading", "failed") and session.status.failure:
        return _account(("failed", session.status.failure))
    return _account(attempt.reason, attempt)


def explain_at(session: Session, uri: str, position: types.Position) -> dict[str, object]:
    if obstacle := _obstacle(session, uri, position):
        return _account(obstacle)
    buffer = session.documents.buffers[uri]
    cursor, attempt = _asked_at(session, buffer, position)
    if session.habits.is_dismissed(buffer.document, cursor):
        return _account(known("dismissed"))
    if attempt and attempt.reason[0] not in _PASSING:
        return _account(attempt.reason, attempt)
    deleting = session.habits.is_deleting(buffer.document, cursor)
    return _account(known("deleting" if deleting else "not-asked"))


def with_self_check(session: Session, account: dict[str, object]) -> dict[str, object]:
    """What is wrong with the model bears on every answer, and plugins show only the message."""
    note = session.model and complaint(session.settings, session.model)
    return account | {"message": f"{account['message']} {note}"} if note else account


def explain_next_edit(session: Session) -> dict[str, str]:
    reason, message = session.next_edits.explain()
    return {"reason": reason, "message": message}


async def last_prompt(session: Session) -> dict[str, str]:
    try:
        prompt = await session.last_prompt()
    except UserError as error:
        return _prompt(ShownPrompt(), str(error))
    return _prompt(prompt, "No prompt has gone to the model yet.")


async def prompt_at(session: Session, uri: str, position: types.Position) -> dict[str, str]:
    if obstacle := _obstacle(session, uri, position):
        return _prompt(ShownPrompt(), obstacle[1])
    buffer = session.documents.buffers[uri]
    cursor, _ = _asked_at(session, buffer, position)
    try:
        prompt = await session.current_suggester().prompt_at(buffer.document, cursor)
    except UserError as error:
        return _prompt(ShownPrompt(), str(error))
    # The rules may have changed while it was made.
    return _prompt(prompt, document_status(session, uri)[1])


def _obstacle(session: Session, uri: str, position: types.Position) -> Reason | None:
    """What keeps any request at this place from the model."""
    if (status := document_status(session, uri)) != ON:
        return status
    if session.status.failure:
        return "failed", session.status.failure
    if not session.model:
        return known("loading")
    return None if session.documents.buffers[uri].is_certain(position) else UNCERTAIN_CURSOR


def _asked_at(
    session: Session, buffer: Buffer, position: types.Position
) -> tuple[int, Attempt | None]:
    """The offset that the user means, and the request that was made there about this text."""
    cursor, attempt = buffer.offset(position), session.attempts.get(buffer)
    if attempt and attempt.text == buffer.text:
        # Neovim's cursor steps left when the user leaves Insert mode to give a command.
        stepped = session.documents.neovim and buffer.text[cursor : cursor + 1] != "\n"
        if attempt.cursor in (cursor, cursor + stepped):
            return attempt.cursor, attempt
    return cursor, None


def _account(reason: Reason, attempt: Attempt | None = None) -> dict[str, object]:
    attempt = attempt or Attempt()
    timings = {"total_ms": attempt.milliseconds} | asdict(attempt.usage)
    return {"reason": reason[0], "message": reason[1], "timings": timings}


def _prompt(shown: ShownPrompt, why_none: str) -> dict[str, str]:
    return shown._asdict() | {"message": "" if shown.prompt else why_none}
