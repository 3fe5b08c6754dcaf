// Connects the parts to VS Code's events and commands.

import {
  commands,
  type ExtensionContext,
  InlineCompletionTriggerKind,
  window,
  workspace,
} from "vscode";
import { DocumentStatus } from "./documentStatus";
import { Download } from "./download";
import { EditorContext } from "./editorContext";
import { explain } from "./explain";
import { Installer } from "./installer";
import { showMenu } from "./menu";
import { NextEdits } from "./nextEdits";
import { notify } from "./notify";
import { REPORT_SCHEME, Reports } from "./reports";
import { Server } from "./server";
import { openSettings, SECTION, toggleLanguage } from "./settings";
import { Setup } from "./setup";
import { StatusBar } from "./statusBar";
import { Suggestions } from "./suggestions";
import { messageOf, withoutIcons } from "./text";

const HINT_MS = 6000;
let running: Server | undefined;

async function reportingErrors(action: () => unknown): Promise<void> {
  try {
    await action();
  } catch (error) {
    notify("error", messageOf(error), { "Show Log": "fim-lsp.showLog" });
  }
}

export function activate(context: ExtensionContext): void {
  const log = window.createOutputChannel("fim-lsp", { log: true });
  const installer = new Installer(context, log);
  const server = new Server(installer, log, context.workspaceState);
  const setup = new Setup(server, installer, context.globalState);
  const download = new Download(server);
  const documents = new DocumentStatus(server);
  const editorContext = new EditorContext(server, documents);
  const suggestions = new Suggestions(server);
  const nextEdits = new NextEdits(server, suggestions);
  const statusBar = new StatusBar(server, documents);
  const reports = new Reports(server);

  const actions: Record<string, (argument?: unknown) => unknown> = {
    menu: () => showMenu(server.status, documents.active),
    suggest: async () => {
      if (await suggestions.askByHand()) return;
      window.setStatusBarMessage(withoutIcons(`fim-lsp: ${await explain(server, true)}`), HINT_MS);
    },
    dismiss: () => {
      suggestions.dismiss();
      nextEdits.askIfDue();
    },
    takeEdit: (key) => nextEdits.take(key === "tab"),
    dismissEdit: () => {
      suggestions.withdraw();
      nextEdits.dismiss();
    },
    withdraw: () => {
      suggestions.withdraw();
      nextEdits.askIfDue();
    },
    explain: async () => notify("info", await explain(server)),
    showPrompt: () => reports.showPrompt(),
    stats: () => reports.showStatistics(),
    doctor: () => reports.showCheck(),
    togglePause: () => (server.status.state === "paused" ? server.restart() : server.pause()),
    toggleLanguage: () =>
      window.activeTextEditor && toggleLanguage(window.activeTextEditor.document),
    chooseModel: () => setup.chooseModel(),
    cancelDownload: () => download.cancel(),
    install: () => setup.install(),
    restart: () => server.restartWithEngine(),
    showLog: () => log.show(true),
    openSettings: () => openSettings(context.extension.id),
  };

  // The edit that Tab applies is followed by the next edit, not by ghost text.
  server.middleware.provideInlineCompletionItems = (document, position, asked, token) =>
    asked.triggerKind === InlineCompletionTriggerKind.Automatic && nextEdits.holdsTab
      ? []
      : suggestions.provide(document, position, asked, token);

  context.subscriptions.push(
    log,
    installer,
    statusBar,
    editorContext,
    nextEdits,
    ...Object.entries(actions).map(([name, action]) =>
      commands.registerCommand(`fim-lsp.${name}`, (argument) =>
        reportingErrors(() => action(argument)),
      ),
    ),
    server.onStatus(({ state }) => {
      // The keys are left alone while ghost text can only be another extension's.
      void commands.executeCommand("setContext", "fim-lsp.ready", state === "ready");
      download.draw();
      void documents.refresh();
      nextEdits.clear();
      if (state === "ready") suggestions.warm(window.activeTextEditor);
      void reportingErrors(() => setup.offerNextStep());
    }),
    server.onRules(() => documents.refresh()),
    server.onSuggestionGrew((place) => suggestions.grow(place)),
    documents.onChange(() => statusBar.draw()),
    suggestions.onSend(() => nextEdits.giveWay()),
    suggestions.onAsk(() => statusBar.asked()),
    suggestions.onAnswer((latencyMs) => statusBar.answered(latencyMs)),
    workspace.registerTextDocumentContentProvider(REPORT_SCHEME, reports),
    workspace.onDidChangeTextDocument(({ document, contentChanges }) => {
      if (contentChanges.length === 0) return;
      suggestions.noteEdit(document);
      nextEdits.noteEdit(document);
    }),
    workspace.onDidChangeConfiguration((event) => {
      if (!event.affectsConfiguration(SECTION)) return;
      nextEdits.clear();
      void reportingErrors(() => server.applySettings().then(() => documents.refresh()));
    }),
    window.onDidChangeTextEditorSelection((event) => {
      const edited = suggestions.noteSelection(event);
      const { document, selection } = event.textEditor;
      if (edited) editorContext.noteTyping(document, selection.active);
      else if (!selection.isEmpty) editorContext.noteSelection(event.textEditor);
      nextEdits.noteSelection(event.textEditor);
    }),
    window.onDidChangeTextEditorVisibleRanges(({ textEditor }) => {
      editorContext.noteView(textEditor);
      nextEdits.draw();
    }),
    window.onDidChangeActiveTextEditor((editor) => {
      void documents.refresh();
      suggestions.warm(editor);
      editorContext.noteView(editor);
      nextEdits.noteActive(editor);
    }),
  );

  running = server;
  void setup
    .migrateModel()
    // The setting then stays, and works as it did.
    .catch((error) => log.warn(messageOf(error)))
    .then(() => server.begin());
  setup.offerUpdate();
}

export async function deactivate(): Promise<void> {
  await running?.stop({ state: "paused", message: "The window is closing." });
}
