// The server's catalogue, and the list to choose from.

import { basename } from "node:path";
import { type QuickPickItem, window } from "vscode";
import { lastLine, run } from "./programs";
import { userText } from "./settings";
import { withoutIcons } from "./text";

export interface Model {
  name: string;
  gigabytes: number;
  licence: string;
  use: string;
  installed: boolean;
}

export interface Catalogue {
  /** The name of the model that fits this machine. */
  recommended: string;
  models: Model[];
}

export async function readCatalogue(program: string): Promise<Catalogue> {
  const signal = AbortSignal.timeout(60_000);
  const result = await run(program, ["models", "list", "--json"], { signal });
  if (!result.ok) throw new Error(`Cannot list the models. ${lastLine(result.stderr)}`);
  return JSON.parse(result.stdout);
}

type Choice = QuickPickItem & { name?: string };

function choices({ models, recommended }: Catalogue): Choice[] {
  const current = userText("model");
  const first = (model: Model) => Number(model.name === recommended);
  const listed = [...models]
    .sort((a, b) => first(b) - first(a))
    .map(({ name, gigabytes, licence, use, installed }) => ({
      name,
      label: withoutIcons(name),
      description: [name === recommended && "fits this machine", name === current && "in use"]
        .filter(Boolean)
        .join(", "),
      detail: `For ${use} · ${installed ? "installed" : `${gigabytes} GB to download`} · ${licence}`,
    }));
  const ownFile = current && !models.some((model) => model.name === current);
  const description = ownFile ? `${withoutIcons(basename(current))} is in use` : "";
  return [...listed, { label: "A GGUF file…", description }];
}

/** Resolves to a catalogue name or a path, or to nothing if the user backs out. */
export async function pickModel(program: string): Promise<string | undefined> {
  const choice = await window.showQuickPick<Choice>(readCatalogue(program).then(choices), {
    title: "fim-lsp: Choose Model",
    placeHolder: "A larger model suggests better code, and takes longer",
  });
  if (!choice || choice.name) return choice?.name;
  const files = await window.showOpenDialog({ title: "Model", filters: { GGUF: ["gguf"] } });
  return files?.[0]?.fsPath;
}
