// The server's own messages; docs/protocol.md describes them.

import {
  type Command,
  type Location,
  NotificationType,
  NotificationType0,
  type Position,
  type Range,
  RequestType,
  RequestType0,
  type TextDocumentIdentifier,
  type TextDocumentPositionParams,
} from "vscode-languageclient/node";

export interface Model {
  name: string;
  gpu: boolean;
  /** The host that code is sent to; empty if it stays on this machine. */
  endpoint: string;
}

export type ServerStatus =
  | { state: "loading"; message: string; percent?: number; cancellable?: boolean }
  | { state: "ready"; model: Model }
  | { state: "failed"; message: string; code?: "no-model" | null; cancelled?: boolean };

export interface DocumentState {
  state: "on" | "disabled" | "excluded" | "out-of-step" | "not-open";
  message: string;
}

export interface Context {
  kind: "yank" | "view" | "definitions" | "members";
  textDocument: TextDocumentIdentifier;
  text?: string;
  range?: Range;
  position?: Position;
  items?: { label: string; detail?: string }[];
  locations?: Location[];
}

export interface Place {
  textDocument: { uri: string; version: number };
  position: Position;
}

export interface InlineEdit {
  /** The version is null for a file that is not open. */
  textDocument: { uri: string; version: number | null };
  range: Range;
  text: string;
  /** What the range holds now, with LF line breaks. */
  oldText: string;
  command: Command;
}

export interface Explanation {
  message: string;
  nextEdit?: { message: string };
}

export const CAPABILITIES = { fimSuggestionGrew: true, fimEditsElsewhere: true };

export const STATUS = new NotificationType<ServerStatus>("fim/status");
export const CURSOR = new NotificationType<TextDocumentPositionParams>("fim/cursor");
export const OUT_OF_STEP = new NotificationType<{ uri: string }>("fim/outOfStep");
export const SWITCHED_OFF = new NotificationType<{ uris: string[]; languages: string[] }>(
  "fim/switchedOff",
);
export const DISMISS = new NotificationType<TextDocumentPositionParams>("fim/dismiss");
export const GREW = new NotificationType<Place>("fim/suggestionGrew");
export const CONTEXT = new NotificationType<Context>("fim/context");
export const SETTINGS_CHANGED = new NotificationType0("fim/settingsChanged");
export const DOCUMENT_STATUS = new RequestType<
  { textDocument: TextDocumentIdentifier },
  DocumentState,
  void
>("fim/documentStatus");
export const EXPLAIN = new RequestType<TextDocumentPositionParams, Explanation, void>(
  "fim/explain",
);
export const INLINE_EDIT = new RequestType<Place, { edits: InlineEdit[] }, void>(
  "textDocument/copilotInlineEdit",
);
export const EDIT_SHOWN = new NotificationType<{ item: { command: Command } }>(
  "textDocument/didShowInlineEdit",
);
export const DISMISS_EDIT = new NotificationType<{ item: { command: Command } }>("fim/dismissEdit");
export const CANCEL_DOWNLOAD = new RequestType0<null, void>("fim/cancelDownload");
export const RESTART = new RequestType<object, null, void>("fim/restart");
export const LAST_PROMPT = new RequestType<
  TextDocumentPositionParams,
  { prompt: string; labelled?: string; message: string },
  void
>("fim/lastPrompt");
