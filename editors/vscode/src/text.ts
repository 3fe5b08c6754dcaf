// VS Code reads markup in plain strings. Paths, model names and errors must stay text.

/** For the status bar and menus, where `$(name)` is an icon. */
export function withoutIcons(text: string): string {
  return text.replaceAll("$(", "$\u200b(");
}

/** For notifications, where `[label](command:name)` is a link that runs a command. */
export function withoutLinks(text: string): string {
  return text.replaceAll("](", "]\u200b(");
}

export function messageOf(error: unknown): string {
  return error instanceof Error ? error.message : String(error);
}
