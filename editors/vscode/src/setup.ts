// Guides a new user through installing a server and then a model.

import { commands, type Memento, window } from "vscode";
import type { Installer } from "./installer";
import { pickModel, readCatalogue, storeModel } from "./models";
import { notify } from "./notify";
import type { Server } from "./server";
import { clearUserSettings, userText } from "./settings";
import { messageOf, withoutLinks } from "./text";

const MIGRATED = "migratedModel";

export class Setup {
  private installTried = false;

  constructor(
    private readonly server: Server,
    private readonly installer: Installer,
    private readonly globalState: Memento,
  ) {}

  /** The first release kept the picked model in `fim-lsp.model`. It moves to the shared choice. */
  async migrateModel(): Promise<void> {
    const [program, model] = [this.server.program, userText("model")];
    if (!program || !model || this.globalState.get(MIGRATED) === model) return;
    await this.globalState.update(MIGRATED, model);
    await storeModel(program, model, "--if-unset");
    const { chosen, config } = await readCatalogue(program);
    if (chosen === model) return clearUserSettings("model");
    const message = `fim-lsp.model names ${model} for VS Code alone. Other editors follow ${config}.`;
    notify("info", message, { "Choose One for All": "fim-lsp.chooseModel" });
  }

  /** Nothing is installed or downloaded until the user agrees. */
  async offerNextStep(): Promise<void> {
    const { state } = this.server.status;
    // A user who has just cancelled, or seen an error, is not asked again.
    if (state === "no-server" && !this.installTried) this.offerServer();
    if (state === "no-model") await this.offerModel();
  }

  offerUpdate(): void {
    if (this.installer.outdated && this.server.program === this.installer.program) {
      notify("info", "The extension came with a new server.", { Update: "fim-lsp.install" });
    }
  }

  async install(): Promise<void> {
    if (this.installer.busy) return notify("info", "The installer is still at work.");
    this.installTried = true;
    const installing = this.installer.install();
    if (this.server.waitsForInstaller) this.server.begin();
    const outcome = await installing.catch((error) => {
      const buttons = { "Try Again": "fim-lsp.install", "Show Log": "fim-lsp.showLog" };
      notify("error", messageOf(error), buttons);
    });
    if (outcome || !this.server.client) this.server.begin();
    if (!outcome) return;
    const hidden = this.server.program !== this.installer.program;
    const but = hidden ? ` But ${userText("path") || this.server.program} comes first.` : "";
    // Without a button, VS Code would cut the message down to one line.
    notify("info", outcome + but, { "Show Log": "fim-lsp.showLog" });
  }

  async chooseModel(): Promise<void> {
    const { state } = this.server.status;
    if (state === "no-server") return this.offerServer();
    const model = await pickModel(this.server.requireProgram(), state === "ready");
    if (model) await this.use(model);
  }

  private offerServer(): void {
    const needs = this.installer.hasPrebuilt
      ? "It needs a network, and no compiler."
      : "It needs a network, and Python or uv. If no prebuilt llama.cpp fits this machine, it " +
        "also needs a C++ compiler and some minutes.";
    const buttons = { Install: "fim-lsp.install", "I Have It": "fim-lsp.openSettings" };
    notify("info", `Install the completion server? ${needs}`, buttons);
  }

  private async offerModel(): Promise<void> {
    const program = this.server.program;
    if (!program) return;
    const { models, recommended } = await readCatalogue(program);
    const model = models.find(({ name }) => name === recommended);
    if (!model) return this.chooseModel();
    const [accept, other] = [model.installed ? "Use It" : "Download", "Choose Another"];
    const message =
      `fim-lsp: One step is left: a model. ${model.name} fits this machine ` +
      `(${model.gigabytes} GB, ${model.licence}). It runs here, and works offline.`;
    const answer = await window.showInformationMessage(withoutLinks(message), accept, other);
    if (answer === accept) await this.use(model.name);
    if (answer === other) await commands.executeCommand("fim-lsp.chooseModel");
  }

  /** The server downloads a model that it is given by name. */
  private async use(model: string): Promise<void> {
    await storeModel(this.server.requireProgram(), model);
    // A running server follows the shared choice by itself, and a changed setting restarts it.
    await clearUserSettings("model", "endpointModel", "endpoint");
    // After a failure or a cancel, choosing the same model means a retry.
    if (["paused", "failed", "cancelled"].includes(this.server.status.state)) this.server.restart();
  }
}
