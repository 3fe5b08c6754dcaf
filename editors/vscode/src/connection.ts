// One server process, and the language client that talks to it.

import type { ChildProcessWithoutNullStreams } from "node:child_process";
import { once } from "node:events";
import { createInterface } from "node:readline";
import {
  type LogOutputChannel,
  languages,
  type TextDocument,
  type TextEditor,
  workspace,
} from "vscode";
import {
  CloseAction,
  DidChangeConfigurationNotification,
  DidChangeTextDocumentNotification,
  ErrorAction,
  type InitializeParams,
  LanguageClient,
  type Middleware,
} from "vscode-languageclient/node";
import { end, launch } from "./programs";
import { CAPABILITIES, OUT_OF_STEP, SWITCHED_OFF } from "./protocol";
import { engineSettings, isEnabled, SECTION, switchedOff, tuningSettings } from "./settings";

export const SCHEMES = ["file", "untitled", "vscode-notebook-cell", "vscode-scm"];

export function isServed(document: TextDocument): boolean {
  return SCHEMES.includes(document.uri.scheme) && isEnabled(document);
}

/** Sending fails only if the server has died, which `Server` reports. */
export function ignoreFailure(sent: Promise<unknown>): void {
  sent.catch(() => {});
}

export function cursorParams(client: LanguageClient, { document, selection }: TextEditor) {
  return client.code2ProtocolConverter.asTextDocumentPositionParams(document, selection.active);
}

class Client extends LanguageClient {
  protected override fillInitializeParams(params: InitializeParams): void {
    super.fillInitializeParams(params);
    params.capabilities.experimental = CAPABILITIES;
  }

  /** The library would add several notifications to ours for one crash. */
  override error(message: string, data?: unknown): void {
    super.error(message, data, false);
  }
}

export class Connection {
  readonly client: LanguageClient;
  /** Resolves to the signal or exit code when the process ends. */
  readonly ended: Promise<string>;
  lastStderrLine = "";
  private readonly child: ChildProcessWithoutNullStreams;
  private languageIds: string[] = [];

  constructor(program: string, middleware: Middleware, log: LogOutputChannel) {
    log.info(`Starting ${program}`);
    const child = launch(program, ["serve"]);
    this.child = child;
    this.ended = once(child, "exit").then(
      ([code, signal]) => signal ?? `exit code ${code}`,
      (error: Error) => error.message,
    );
    createInterface(child.stderr).on("line", (line) => {
      this.lastStderrLine = line;
      log.info(line);
    });
    const streams = async () => ({ reader: child.stdout, writer: child.stdin });
    this.client = new Client(SECTION, SECTION, streams, {
      documentSelector: SCHEMES.map((scheme) => ({ scheme })),
      initializationOptions: engineSettings(),
      outputChannel: log,
      middleware,
      // `Server` waits for `ended`, and then reports the failure and restarts.
      initializationFailedHandler: () => false,
      errorHandler: {
        error: () => ({ action: ErrorAction.Continue, handled: true }),
        closed: () => ({ action: CloseAction.DoNotRestart, handled: true }),
      },
    });
    this.client.onNotification(OUT_OF_STEP, ({ uri }) => this.sendWhole(uri));
  }

  /** It never rejects: a failure ends the process, which resolves `ended`. */
  async open(): Promise<void> {
    // A document that is given another language is opened again.
    const listener = workspace.onDidOpenTextDocument(() => this.sendSwitchedOff());
    void this.ended.then(() => listener.dispose());
    try {
      this.languageIds = await languages.getLanguages();
      await this.client.start();
      await this.sendSettings();
    } catch {
      await this.close();
    }
  }

  async sendSettings(): Promise<void> {
    if (!this.client.isRunning()) return;
    this.sendSwitchedOff();
    const settings = { [SECTION]: tuningSettings() };
    await this.client.sendNotification(DidChangeConfigurationNotification.type, { settings });
  }

  private sendSwitchedOff(): void {
    if (!this.client.isRunning()) return;
    ignoreFailure(this.client.sendNotification(SWITCHED_OFF, switchedOff(this.languageIds)));
  }

  /** Sends it as a change, since closing a cell would take it out of its notebook. */
  private sendWhole(uri: string): void {
    const convert = this.client.code2ProtocolConverter;
    const document = workspace.textDocuments.find((open) => convert.asUri(open.uri) === uri);
    if (!document) return;
    const params = convert.asChangeTextDocumentParams(document);
    ignoreFailure(this.client.sendNotification(DidChangeTextDocumentNotification.type, params));
  }

  async close(): Promise<void> {
    if (this.client.isRunning()) await this.client.stop().catch(() => {});
    end(this.child, 2000);
    await this.ended;
  }
}
