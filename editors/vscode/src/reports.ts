// Shows text in a read-only tab. An untitled file would become context for other prompts.

import { EventEmitter, ProgressLocation, Uri, window, workspace } from "vscode";
import { notify } from "./notify";
import { run } from "./programs";
import { LAST_PROMPT } from "./protocol";
import type { Server } from "./server";
import { userText } from "./settings";

export const REPORT_SCHEME = "fim-lsp";
const COMMAND_TIMEOUT_MS = 5 * 60_000;

export class Reports {
  private readonly texts = new Map<string, string>();
  private readonly changed = new EventEmitter<Uri>();
  readonly onDidChange = this.changed.event;

  constructor(private readonly server: Server) {}

  provideTextDocumentContent(uri: Uri): string {
    return this.texts.get(uri.path) ?? "";
  }

  async showPrompt(): Promise<void> {
    const reply = await this.server.client?.sendRequest(LAST_PROMPT, {});
    if (reply?.prompt) await this.show("Last prompt", reply.prompt);
    else notify("info", "No prompt has gone to the model yet.");
  }

  showStatistics(): Promise<void> {
    return this.showOutput("Statistics", ["stats"]);
  }

  showCheck(): Promise<void> {
    const model = userText("model");
    return this.showOutput("Installation", ["doctor", ...(model ? [`--model=${model}`] : [])]);
  }

  private async showOutput(title: string, args: string[]): Promise<void> {
    const program = this.server.program;
    if (!program) throw new Error("The server is not installed.");
    const progress = {
      location: ProgressLocation.Notification,
      title: `Running fim-lsp ${args[0]}`,
    };
    const options = { env: { NO_COLOR: "1" }, signal: AbortSignal.timeout(COMMAND_TIMEOUT_MS) };
    const { stdout, stderr } = await window.withProgress(progress, () =>
      run(program, args, options),
    );
    await this.show(title, stdout + stderr);
  }

  private async show(title: string, text: string): Promise<void> {
    const uri = Uri.from({ scheme: REPORT_SCHEME, path: `${title}.txt` });
    this.texts.set(uri.path, text);
    this.changed.fire(uri);
    await window.showTextDocument(await workspace.openTextDocument(uri));
  }
}
