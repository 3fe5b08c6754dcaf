import { StatusBarAlignment, ThemeColor, window } from "vscode";
import type { DocumentStatus } from "./documentStatus";
import type { Model } from "./protocol";
import type { Server } from "./server";
import { userText } from "./settings";
import { withoutIcons } from "./text";

// A spinner for quicker answers would blink with every key.
const THINKING_AFTER_MS = 300;
const MAX_NAME_LENGTH = 24;

const REFUSED = { disabled: "off", excluded: "excluded", "out-of-step": "out of step" };

interface Appearance {
  icon: string;
  /** Screen readers announce this, since they cannot read the icon. */
  state: string;
  text?: string;
  tooltip: string;
  background?: "error" | "warning";
}

export class StatusBar {
  // It comes first on its side, so that a change of width moves no other item.
  private readonly item = window.createStatusBarItem("status", StatusBarAlignment.Right, 1000);
  private pending = 0;
  private timer?: NodeJS.Timeout;
  private thinking = false;
  private latencyMs?: number;

  constructor(
    private readonly server: Server,
    private readonly documents: DocumentStatus,
  ) {
    this.item.name = "fim-lsp";
    this.item.command = "fim-lsp.menu";
    this.draw();
    this.item.show();
  }

  asked(): void {
    this.pending += 1;
    this.timer ??= setTimeout(() => {
      this.thinking = true;
      this.draw();
    }, THINKING_AFTER_MS);
  }

  answered(latencyMs: number | undefined): void {
    this.pending -= 1;
    this.latencyMs = latencyMs ?? this.latencyMs;
    if (this.pending > 0) return;
    clearTimeout(this.timer);
    this.timer = undefined;
    this.thinking = false;
    this.draw();
  }

  draw(): void {
    if (this.server.status.state !== "ready") this.latencyMs = undefined;
    const { icon, state, text, tooltip, background } = this.appearance();
    this.item.text = `$(${icon}) ${withoutIcons(text ?? `fim-lsp ${state}`)}`;
    this.item.tooltip = tooltip;
    this.item.accessibilityInformation = { label: `fim-lsp ${state}`, role: "button" };
    this.item.backgroundColor =
      background && new ThemeColor(`statusBarItem.${background}Background`);
  }

  dispose(): void {
    clearTimeout(this.timer);
    this.item.dispose();
  }

  private appearance(): Appearance {
    const status = this.server.status;
    const warning = { icon: "cloud-download", background: "warning" } as const;
    switch (status.state) {
      case "loading": {
        const text = `fim-lsp loading${status.percent ? ` ${status.percent}%` : ""}`;
        return { icon: "loading~spin", state: "loading", text, tooltip: status.message };
      }
      case "failed":
        return { icon: "error", state: "failed", tooltip: status.message, background: "error" };
      case "paused":
        return { icon: "debug-pause", state: "paused", tooltip: status.message };
      case "no-server":
        return { ...warning, state: "needs its server", tooltip: status.message };
      case "no-model":
        return { ...warning, state: "needs a model", tooltip: status.message };
      case "cancelled":
        return { ...warning, state: "download cancelled", tooltip: status.message };
      case "ready":
        return this.appearanceWhenReady(status.model);
    }
  }

  private appearanceWhenReady({ name, gpu, endpoint }: Model): Appearance {
    const here = this.documents.active;
    if (here && here.state !== "on" && here.state !== "not-open") {
      return { icon: "circle-slash", state: REFUSED[here.state], tooltip: here.message };
    }
    const short = name.length > MAX_NAME_LENGTH ? `${name.slice(0, MAX_NAME_LENGTH - 1)}…` : name;
    const latency = this.latencyMs === undefined ? "" : `${Math.round(this.latencyMs)} ms`;
    const last = latency && ` The last answer took ${latency}.`;
    const what = endpoint
      ? `fim-lsp sends your code to ${endpoint}, which runs ${name}.`
      : `fim-lsp runs ${name} on the ${gpu ? "GPU" : "CPU"}.`;
    const setting = (["endpoint", "model"] as const).find(userText);
    const file = endpoint ? " That is set in fim-lsp's config.toml." : "";
    const where = setting ? ` That is set in fim-lsp.${setting}.` : file;
    const label = endpoint ? `${short} → ${endpoint}` : short;
    const idleIcon = endpoint ? "cloud-upload" : "sparkle";
    return {
      icon: this.thinking ? "loading~spin" : idleIcon,
      state: this.thinking ? "thinking" : "ready",
      text: latency ? `${label} · ${latency}` : label,
      tooltip: what + where + last,
    };
  }
}
