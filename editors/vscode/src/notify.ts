import { commands, window } from "vscode";
import { withoutLinks } from "./text";

/** Each button's label, and the command that it runs. */
export type Buttons = Record<string, string>;

const SHOW = {
  info: window.showInformationMessage,
  warning: window.showWarningMessage,
  error: window.showErrorMessage,
};

/** Does not wait: a notification may stay unanswered for ever. */
export function notify(level: keyof typeof SHOW, message: string, buttons: Buttons = {}): void {
  void SHOW[level](withoutLinks(`fim-lsp: ${message}`), ...Object.keys(buttons)).then((label) => {
    const command = label && buttons[label];
    return command && commands.executeCommand(command);
  });
}
