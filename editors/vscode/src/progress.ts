import { type Progress, ProgressLocation, window } from "vscode";
import { withoutLinks } from "./text";

/** A notification with a Cancel button, which stays until it is closed. */
export class CancellableProgress {
  close = () => {};
  private progress?: Progress<{ message: string }>;

  constructor(onCancel: () => void) {
    const options = {
      location: ProgressLocation.Notification,
      title: "fim-lsp",
      cancellable: true,
    };
    const closed = new Promise<void>((resolve) => {
      this.close = resolve;
    });
    void window.withProgress(options, (progress, token) => {
      this.progress = progress;
      token.onCancellationRequested(onCancel);
      return closed;
    });
  }

  report(message: string): void {
    this.progress?.report({ message: withoutLinks(message) });
  }
}
