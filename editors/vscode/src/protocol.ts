// The server's own messages; docs/protocol.md describes them.

import {
  NotificationType,
  RequestType,
  type TextDocumentPositionParams,
} from "vscode-languageclient/node";

export interface Model {
  name: string;
  gpu: boolean;
  /** The host that code is sent to; empty if it stays on this machine. */
  endpoint: string;
}

export type ServerStatus =
  | { state: "loading"; message: string; percent?: number }
  | { state: "ready"; model: Model }
  | { state: "failed"; message: string; code?: "no-model" | null };

export const STATUS = new NotificationType<ServerStatus>("fim/status");
export const CURSOR = new NotificationType<TextDocumentPositionParams>("fim/cursor");
export const OUT_OF_STEP = new NotificationType<{ uri: string }>("fim/outOfStep");
export const SWITCHED_OFF = new NotificationType<{ uris: string[]; languages: string[] }>(
  "fim/switchedOff",
);
export const EXPLAIN = new RequestType<object, { message: string }, void>("fim/explain");
export const RESTART = new RequestType<object, null, void>("fim/restart");
export const LAST_PROMPT = new RequestType<object, { prompt: string }, void>("fim/lastPrompt");
