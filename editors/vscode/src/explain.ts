import { window } from "vscode";
import { SCHEMES } from "./connection";
import { EXPLAIN } from "./protocol";
import type { Server } from "./server";
import { isEnabled } from "./settings";
import { asksWhileTyping } from "./suggestions";

/** Why there was no suggestion. The server knows only of the requests that reached it. */
export async function explain(server: Server, invoked = false): Promise<string> {
  const { status, client } = server;
  const document = window.activeTextEditor?.document;
  if (status.state === "loading") return `Not ready yet: ${status.message}`;
  if (status.state !== "ready") return status.message;
  if (!client) return "The server is not running.";
  if (document && !SCHEMES.includes(document.uri.scheme)) {
    return "Only files, untitled files and notebook cells get suggestions.";
  }
  if (document && !isEnabled(document)) {
    return `Suggestions are switched off for ${document.languageId}.`;
  }
  if (document && !invoked && !asksWhileTyping(document)) {
    return "VS Code does not ask while you type, since editor.inlineSuggest.enabled is off.";
  }
  return (await client.sendRequest(EXPLAIN, {})).message;
}
