// Guides a new user through installing a server and then a model.

import { commands, window } from "vscode";
import type { Installer } from "./installer";
import { pickModel, readCatalogue } from "./models";
import { notify } from "./notify";
import type { Server } from "./server";
import { saveModel, userText } from "./settings";
import { withoutLinks } from "./text";

export class Setup {
  constructor(
    private readonly server: Server,
    private readonly installer: Installer,
  ) {}

  /** Nothing is installed or downloaded until the user agrees. */
  async offerNextStep(): Promise<void> {
    const { state } = this.server.status;
    if (state === "no-server") this.offerServer();
    if (state === "no-model") await this.offerModel();
  }

  offerUpdate(): void {
    if (this.installer.outdated && this.server.program === this.installer.program) {
      notify("info", "The extension came with a new server.", { Update: "fim-lsp.install" });
    }
  }

  async install(): Promise<void> {
    if (this.installer.busy) return;
    const stopped = this.server.stop({ state: "loading", message: "Installing the server" });
    try {
      const [, done] = await Promise.all([stopped, this.installer.install()]);
      if (done && this.server.program !== this.installer.program) {
        notify("info", "Installed, but the program in fim-lsp.path or on PATH comes first.");
      }
    } finally {
      this.server.restart();
    }
  }

  async chooseModel(): Promise<void> {
    const program = this.server.program;
    if (!program) return this.offerServer();
    const model = await pickModel(program);
    if (model) await this.use(model);
  }

  private offerServer(): void {
    notify(
      "info",
      "Install the completion server? It needs Python 3.11 or later and a C++ compiler, and " +
        "takes up to ten minutes.",
      { Install: "fim-lsp.install", "I Have It": "fim-lsp.openSettings" },
    );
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
    const unchanged = model === userText("model");
    await saveModel(model);
    // A changed setting restarts the server by itself. Choosing the same model means a retry.
    const { state } = this.server.status;
    if (state === "paused" || (unchanged && state === "failed")) this.server.restart();
  }
}
