// Only values that the user set go to the server, so that its own settings file still counts.

import { ConfigurationTarget, commands, env, type TextDocument, workspace } from "vscode";

export const SECTION = "fim-lsp";
const ENGINE = ["model", "threads", "gpuLayers", "endpoint", "endpointModel"];
const TUNING = [
  "eagerness",
  "latencyMs",
  "maxTokens",
  "alternatives",
  "nextEdit",
  "projectContext",
  "contextTokens",
];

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

export function userText(name: "model" | "endpoint" | "path" | "python" | "releases"): string {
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

export async function clearUserSettings(...names: string[]): Promise<void> {
  for (const name of names.filter((name) => userValue(name) !== undefined)) {
    await workspace.getConfiguration(SECTION).update(name, undefined, ConfigurationTarget.Global);
  }
}

/** In a remote window, only the remote machine's tab lists the program and the model. */
export async function openSettings(extensionId: string): Promise<void> {
  const command = `workbench.action.${env.remoteName ? "openRemoteSettings" : "openSettings"}`;
  await commands.executeCommand(command, { query: `@ext:${extensionId}` });
}

export function isEnabled(scope: TextDocument | { languageId: string }): boolean {
  return workspace.getConfiguration(SECTION, scope).get("enabled", true);
}

export function wantsNextEdits(): boolean {
  return workspace.getConfiguration(SECTION).get("nextEdit", true);
}

export function whySwitchedOff(document: TextDocument): string | undefined {
  if (isEnabled(document)) return undefined;
  const set = workspace.getConfiguration(SECTION, document).inspect("enabled");
  const inWorkspace = set?.workspaceFolderLanguageValue ?? set?.workspaceLanguageValue;
  const forLanguage = (inWorkspace ?? set?.globalLanguageValue) !== undefined;
  const own = forLanguage ? inWorkspace : (set?.workspaceFolderValue ?? set?.workspaceValue);
  const language = forLanguage ? ` for ${document.languageId}` : "";
  const place = own === undefined ? "user" : "workspace";
  return `Suggestions are switched off${language} by fim-lsp.enabled in the ${place} settings.`;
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
  const set = settings.inspect<boolean>("enabled");
  // The workspace's value for the language would hide the user's.
  const [target, hidden] =
    set?.workspaceFolderLanguageValue !== undefined && workspace.workspaceFile
      ? [ConfigurationTarget.WorkspaceFolder, set.workspaceLanguageValue ?? set.globalLanguageValue]
      : set?.workspaceLanguageValue !== undefined
        ? [ConfigurationTarget.Workspace, set.globalLanguageValue]
        : [ConfigurationTarget.Global, undefined];
  const inherited = hidden ?? workspace.getConfiguration(SECTION, document.uri).get("enabled");
  // A needless `true` would keep the language on when the user later switches everything off.
  const wanted = !isEnabled(document);
  await settings.update("enabled", wanted && inherited ? undefined : wanted, target, true);
}
