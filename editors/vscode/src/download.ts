// Shows a model's download. The library's own progress hides its Cancel behind the status bar.

import { ignoreFailure } from "./connection";
import { notify } from "./notify";
import { CancellableProgress } from "./progress";
import { CANCEL_DOWNLOAD } from "./protocol";
import { isDownloading, type Server } from "./server";

export class Download {
  private progress?: CancellableProgress;

  constructor(private readonly server: Server) {}

  draw(): void {
    const { status } = this.server;
    if (isDownloading(status)) {
      this.progress ??= new CancellableProgress(() => this.cancel());
      this.progress.report(status.message + (status.percent ? `: ${status.percent}%` : ""));
    } else {
      this.progress?.close();
      this.progress = undefined;
    }
  }

  cancel(): void {
    if (!isDownloading(this.server.status)) notify("info", "No model is being downloaded.");
    else ignoreFailure(this.server.client?.sendRequest(CANCEL_DOWNLOAD) ?? Promise.resolve());
  }
}
