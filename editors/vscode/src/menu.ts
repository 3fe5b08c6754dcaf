import { commands, window } from "vscode";
import type { DocumentState } from "./protocol";
import { isDownloading, type Status } from "./server";
import { isEnabled } from "./settings";
import { withoutIcons } from "./text";

function item(icon: string, label: string, command: string) {
  return { label: `$(${icon}) ${withoutIcons(label)}`, command: `fim-lsp.${command}` };
}

function items(status: Status, here?: DocumentState) {
  const { state } = status;
  const always = [item("output", "Show Log", "showLog"), item("gear", "Settings", "openSettings")];
  if (state === "no-server")
    return [item("cloud-download", "Install Server", "install"), ...always];
  const model = item("package", "Choose Model", "chooseModel");
  if (state === "no-model") return [model, ...always];
  if (state === "cancelled") return [item("play", "Resume Download", "restart"), model, ...always];
  const document = window.activeTextEditor?.document;
  // A language that the server's own settings disable cannot be switched here.
  const switchable = document && !(isEnabled(document) && here?.state === "disabled");
  const turn =
    switchable && `Switch ${isEnabled(document) ? "Off" : "On"} for ${document.languageId}`;
  return [
    ...(isDownloading(status) ? [item("close", "Cancel Download", "cancelDownload")] : []),
    state === "paused"
      ? item("play", "Resume", "togglePause")
      : item("debug-pause", "Pause", "togglePause"),
    ...(turn ? [item("circle-slash", turn, "toggleLanguage")] : []),
    model,
    item("question", "Why No Suggestion?", "explain"),
    item("eye", "Show Last Prompt", "showPrompt"),
    item("graph", "Show Statistics", "stats"),
    item("pulse", "Check Installation", "doctor"),
    item("debug-restart", "Restart Server", "restart"),
    ...always,
  ];
}

export async function showMenu(status: Status, here?: DocumentState): Promise<void> {
  // After a click the status bar has the focus, and would get it back instead of the editor.
  await commands.executeCommand("workbench.action.focusActiveEditorGroup");
  const off = here?.state !== "on" && here?.message;
  const placeHolder =
    status.state === "ready" ? off || `Running ${status.model.name}` : status.message;
  const choice = await window.showQuickPick(items(status, here), { title: "fim-lsp", placeHolder });
  if (choice) await commands.executeCommand(choice.command);
}
