// Keeps a server running: finds it, starts it, and starts it again if it dies.

import { EventEmitter, type LogOutputChannel, type Memento } from "vscode";
import {
  type LanguageClient,
  MessageType,
  type Middleware,
  ShowMessageNotification,
} from "vscode-languageclient/node";
import { Connection } from "./connection";
import type { Installer } from "./installer";
import { notify } from "./notify";
import { findPrograms, WINDOWS } from "./programs";
import { GREW, type Place, RESTART, SETTINGS_CHANGED, type ServerStatus, STATUS } from "./protocol";
import { engineSettings, userText } from "./settings";

// The server is not restarted after this many crashes within this time.
const MAX_CRASHES = 3;
const CRASH_PERIOD_MS = 3 * 60_000;

const PAUSED = "paused";

export type Status =
  ServerStatus | { state: "paused" | "no-server" | "no-model" | "cancelled"; message: string };

const NO_MODEL: Status = { state: "no-model", message: "No model is installed." };
const CANCELLED: Status = {
  state: "cancelled",
  message: "The download is cancelled. Resume it, or choose another model.",
};

export function isDownloading(status: Status): status is Extract<Status, { state: "loading" }> {
  return status.state === "loading" && status.cancellable === true;
}

function startSettings(): string {
  return JSON.stringify([userText("path"), engineSettings()]);
}

function whyMissing(): string {
  const chosen = userText("path");
  return chosen
    ? `There is no program ${chosen}. Give a full path in fim-lsp.path, or clear it.`
    : "The server is not installed.";
}

export class Server {
  status: Status = { state: "loading", message: "Starting the server" };
  readonly middleware: Middleware = {};
  private readonly changed = new EventEmitter<Status>();
  readonly onStatus = this.changed.event;
  private readonly rulesChanged = new EventEmitter<void>();
  /** Fires when a document may have been switched on or off, or has been opened in the server. */
  readonly onRules = this.rulesChanged.event;
  private readonly grew = new EventEmitter<Place>();
  readonly onSuggestionGrew = this.grew.event;
  private connection?: Connection;
  private startedWith = "";
  private crashes: number[] = [];
  private restartsEngine = false;

  constructor(
    private readonly installer: Installer,
    private readonly log: LogOutputChannel,
    private readonly workspaceState: Memento,
  ) {
    this.middleware.didOpen = (document, next) =>
      next(document).then(() => this.rulesChanged.fire());
  }

  get client(): LanguageClient | undefined {
    return this.connection?.client.isRunning() ? this.connection.client : undefined;
  }

  get program(): string | undefined {
    const chosen = userText("path");
    return findPrograms(chosen || "fim-lsp")[0] ?? (chosen ? undefined : this.installer.program);
  }

  /** The old server runs on during an update, except on Windows, where it would hold its files. */
  get waitsForInstaller(): boolean {
    const { busy, program } = this.installer;
    return busy && this.program === program && (WINDOWS || !program);
  }

  requireProgram(): string {
    const program = this.program;
    if (!program) throw new Error(whyMissing());
    return program;
  }

  /** Goes on as this workspace was left: running or paused. */
  begin(): void {
    if (this.workspaceState.get(PAUSED)) void this.pause();
    else this.restart();
  }

  restart(): void {
    void this.workspaceState.update(PAUSED, undefined);
    this.crashes = [];
    this.start();
  }

  /** The new server restarts the shared engine, since the old server may hang. */
  restartWithEngine(): void {
    this.restartsEngine = true;
    this.restart();
  }

  /** Ends the process, which gives the model's memory back. */
  async stop(status: Status): Promise<void> {
    const old = this.connection;
    this.connection = undefined;
    this.report(status);
    await old?.close();
  }

  async pause(): Promise<void> {
    await this.workspaceState.update(PAUSED, true);
    const message =
      "Suggestions are paused in this workspace. Resume them in the status bar's menu.";
    await this.stop({ state: "paused", message });
  }

  async applySettings(): Promise<void> {
    if (this.status.state === "paused" || !this.startedWith) return;
    if (this.startedWith === startSettings()) await this.connection?.sendSettings();
    else this.restart();
  }

  private start(): void {
    if (this.waitsForInstaller) {
      void this.stop({ state: "loading", message: "Installing the server" });
      return;
    }
    this.startedWith = startSettings();
    const program = this.program;
    if (!program) {
      this.reportMissing();
      return;
    }
    void this.stop({ state: "loading", message: "Starting the server" });
    const connection = new Connection(program, this.middleware, this.log);
    this.connection = connection;
    // A connection that was replaced may still deliver messages, which are ignored.
    const current = () => this.connection === connection;
    // A failure is announced from its status, since the server shows each text only once, even if
    // it has given up since. A missing model leads to an offer instead.
    let announced: string | undefined;
    connection.client.onNotification(STATUS, (status) => {
      if (!current()) return;
      const noModel = status.state === "failed" && status.code === "no-model";
      if (noModel) this.report(status.cancelled ? CANCELLED : NO_MODEL);
      else this.report(status);
      if (status.state === "ready") announced = undefined;
      if (status.state !== "failed" || status.message === announced) return;
      announced = status.message;
      if (!noModel) this.showError(status.message);
    });
    connection.client.onNotification(ShowMessageNotification.type, ({ type, message }) => {
      const text = message.replace(/^fim-lsp: /, "");
      if (!current() || text === announced) return;
      if (type === MessageType.Error) this.showError(text);
      else notify(type === MessageType.Warning ? "warning" : "info", text);
    });
    connection.client.onNotification(SETTINGS_CHANGED, () => this.rulesChanged.fire());
    connection.client.onNotification(GREW, (place) => this.grew.fire(place));
    void connection.ended.then(
      (cause) => current() && this.recover(cause, connection.lastStderrLine),
    );
    void connection.open().then(() => current() && this.restartEngine());
  }

  private restartEngine(): void {
    if (!this.restartsEngine || !this.client) return;
    this.restartsEngine = false;
    this.client.sendRequest(RESTART, {}).catch((error) => this.log.warn(String(error)));
  }

  private reportMissing(): void {
    const message = whyMissing();
    if (!userText("path")) {
      void this.stop({ state: "no-server", message });
      return;
    }
    void this.stop({ state: "failed", message });
    notify("error", message, { "Open Settings": "fim-lsp.openSettings" });
  }

  private recover(cause: string, lastStderrLine: string): void {
    const now = Date.now();
    this.crashes = [...this.crashes.filter((time) => now - time < CRASH_PERIOD_MS), now];
    if (this.crashes.length < MAX_CRASHES) {
      notify("warning", "The server stopped, and is starting again.", {
        "Show Log": "fim-lsp.showLog",
      });
      this.log.warn(`The server stopped (${cause}).`);
      this.start();
      return;
    }
    const source =
      userText("path") && `The program is ${userText("path")}, as set in fim-lsp.path.`;
    const message = `The server keeps stopping (${cause}). ${lastStderrLine} ${source}`.trim();
    void this.stop({ state: "failed", message });
    notify("error", message, { Restart: "fim-lsp.restart", "Show Log": "fim-lsp.showLog" });
  }

  private showError(message: string): void {
    const failed = this.status.state === "failed";
    const buttons = { "Choose Model": "fim-lsp.chooseModel", Restart: "fim-lsp.restart" };
    notify("error", message, { ...(failed ? buttons : {}), "Show Log": "fim-lsp.showLog" });
  }

  private report(status: Status): void {
    this.status = status;
    this.changed.fire(status);
  }
}
