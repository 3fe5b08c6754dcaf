// Only values that the user set go to the server, so that its own settings file still counts.

import { ConfigurationTarget, commands, env, type TextDocument, workspace } from "vscode";

export const SECTION = "fim-lsp";
const ENGINE = ["model", "threads", "gpuLayers", "endpoint", "endpointModel"];
const TUNING = ["eagerness", "latencyMs", "maxTokens", "alternatives", "projectContext"];

/** Ignores the workspace, since a cloned repository must not choose what is run or loaded. */
function userValue(name: string): unknown {
  return workspace.getConfiguration(SECTION).inspect(name)?.globalValue;
}

function anyValue(name: string): unknown {
  return workspace.getConfiguration(SECTION).inspect(name)?.workspaceValue ?? userValue(name);
}

function forServer(names: string[], read: (name: string) => unknown): Record<string, unknown> {
  const snakeCase = (name: string) => name.replace(/[A-Z]/g, (upper) => `_${upper.toLowerCase()}`);
  const values = names.map((name) => [snakeCase(name), read(name) ?? ""]);
  return Object.fromEntries(values.filter(([, value]) => value !== ""));
}

export function userText(name: "model" | "path" | "python"): string {
  const value = userValue(name);
  return typeof value === "string" ? value : "";
}

/** These go in the initialization options, so a change needs a restart. */
export function engineSettings(): Record<string, unknown> {
  return forServer(ENGINE, userValue);
}

export function tuningSettings(): Record<string, unknown> {
  return forServer(TUNING, anyValue);
}

export async function saveModel(model: string): Promise<void> {
  await workspace.getConfiguration(SECTION).update("model", model, ConfigurationTarget.Global);
}

/** In a remote window, only the remote machine's tab lists the program and the model. */
export async function openSettings(extensionId: string): Promise<void> {
  const command = `workbench.action.${env.remoteName ? "openRemoteSettings" : "openSettings"}`;
  await commands.executeCommand(command, { query: `@ext:${extensionId}` });
}

export function isEnabled(scope: TextDocument | { languageId: string }): boolean {
  return workspace.getConfiguration(SECTION, scope).get("enabled", true);
}

/** The server keeps these out of other files' prompts, also where it would read them from disk. */
export function switchedOff(languageIds: string[]): { uris: string[]; languages: string[] } {
  const off = workspace.textDocuments.filter((document) => !isEnabled(document));
  return {
    uris: off.map((document) => document.uri.toString()),
    languages: languageIds.filter((languageId) => !isEnabled({ languageId })),
  };
}

export async function toggleLanguage(document: TextDocument): Promise<void> {
  const settings = workspace.getConfiguration(SECTION, document);
  // The workspace's value for the language would hide the user's.
  const inWorkspace = settings.inspect("enabled")?.workspaceLanguageValue !== undefined;
  const target = inWorkspace ? ConfigurationTarget.Workspace : ConfigurationTarget.Global;
  await settings.update("enabled", !isEnabled(document), target, true);
}
