// Passes VS Code's requests for ghost text to the server, and tells the server where the cursor is.

import {
  type CancellationToken,
  CancellationTokenSource,
  EventEmitter,
  type InlineCompletionContext,
  type InlineCompletionItem,
  InlineCompletionTriggerKind,
  type Position,
  type TextDocument,
  type TextEditor,
  type TextEditorSelectionChangeEvent,
  TextEditorSelectionChangeKind,
  workspace,
} from "vscode";
import { InlineCompletionRequest } from "vscode-languageclient/node";
import { ignoreFailure, SCHEMES } from "./connection";
import { CURSOR } from "./protocol";
import type { Server } from "./server";
import { isEnabled } from "./settings";

const TYPING = {
  triggerKind: InlineCompletionTriggerKind.Automatic,
  selectedCompletionInfo: undefined,
};

interface Request {
  document: TextDocument;
  version: number;
  position: Position;
  context: InlineCompletionContext;
  source: CancellationTokenSource;
  items: Promise<InlineCompletionItem[]>;
}

export function asksWhileTyping(document: TextDocument): boolean {
  return workspace.getConfiguration("editor.inlineSuggest", document).get("enabled", true);
}

export class Suggestions {
  private readonly busy = new EventEmitter<void>();
  private readonly done = new EventEmitter<number | undefined>();
  readonly onAsk = this.busy.event;
  /** Carries the milliseconds that the answer took, if there was one. */
  readonly onAnswer = this.done.event;
  private last?: Request;
  /** This was sent ahead of the request that VS Code is about to make. */
  private early?: Request;
  private edited?: TextDocument;

  constructor(private readonly server: Server) {}

  provide(
    document: TextDocument,
    position: Position,
    context: InlineCompletionContext,
    token: CancellationToken,
  ): Promise<InlineCompletionItem[]> {
    const early = this.early;
    const matchesEarly =
      early?.document === document &&
      early.version === document.version &&
      early.position.isEqual(position) &&
      context.triggerKind === TYPING.triggerKind &&
      !context.selectedCompletionInfo;
    const request = matchesEarly ? early : this.ask(document, position, context);
    this.early = undefined;
    token.onCancellationRequested(() => request.source.cancel());
    return request.items;
  }

  async lastWasEmpty(): Promise<boolean> {
    return !(await this.last?.items)?.length;
  }

  noteEdit(document: TextDocument): void {
    if (this.serves(document)) this.edited = document;
  }

  /** VS Code waits 50 ms after a key before it asks. The model can use that time. */
  noteSelection({ textEditor, kind }: TextEditorSelectionChangeEvent): void {
    const { document, selection } = textEditor;
    const typed = this.edited === document && kind === TextEditorSelectionChangeKind.Keyboard;
    this.edited = undefined;
    if (!typed || !selection.isEmpty || !asksWhileTyping(document)) {
      this.warm(textEditor);
      return;
    }
    const asked = this.last?.document === document && this.last.version === document.version;
    // With the menu open, the request will depend on the item that the menu selects next.
    if (!asked && !this.last?.context.selectedCompletionInfo) {
      this.early = this.ask(document, selection.active, TYPING);
    }
  }

  warm(editor: TextEditor | undefined): void {
    const client = this.server.client;
    if (!client || !editor?.selection.isEmpty || !this.serves(editor.document)) return;
    const convert = client.code2ProtocolConverter;
    const params = convert.asTextDocumentPositionParams(editor.document, editor.selection.active);
    ignoreFailure(client.sendNotification(CURSOR, params));
  }

  private serves(document: TextDocument): boolean {
    return SCHEMES.includes(document.uri.scheme) && isEnabled(document);
  }

  private ask(
    document: TextDocument,
    position: Position,
    context: InlineCompletionContext,
  ): Request {
    const source = new CancellationTokenSource();
    const items = this.send(document, position, context, source.token);
    this.last = { document, version: document.version, position, context, source, items };
    return this.last;
  }

  private async send(
    document: TextDocument,
    position: Position,
    context: InlineCompletionContext,
    token: CancellationToken,
  ): Promise<InlineCompletionItem[]> {
    const client = this.server.client;
    if (!client || !this.serves(document)) return [];
    const params = client.code2ProtocolConverter.asInlineCompletionParams(
      document,
      position,
      context,
    );
    const start = performance.now();
    this.busy.fire();
    try {
      const reply = await client.sendRequest(InlineCompletionRequest.type, params, token);
      const result = await client.protocol2CodeConverter.asInlineCompletionResult(reply);
      this.done.fire(performance.now() - start);
      return Array.isArray(result) ? result : (result?.items ?? []);
    } catch {
      // The request was superseded or the server failed, which is reported elsewhere.
      this.done.fire(undefined);
      return [];
    }
  }
}
