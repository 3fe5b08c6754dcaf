// Runs the project's installer, which the extension carries with the server's source.

import { existsSync, readFileSync } from "node:fs";
import { writeFile } from "node:fs/promises";
import { join } from "node:path";
import type { ExtensionContext, LogOutputChannel } from "vscode";
import { executable, expandHome, lastLine, run, WINDOWS } from "./programs";
import { CancellableProgress } from "./progress";
import { findPython } from "./python";
import { userText } from "./settings";

// After a cancel, the installer stops its tools and deletes what it has made.
const CLEANUP_MS = 15_000;

export class Installer {
  private readonly venv: string;
  /** This file holds the digest of the source that was installed. */
  private readonly receipt: string;
  private readonly source: string;
  private readonly bundledUv: string;
  private running?: AbortController;

  constructor(
    private readonly context: ExtensionContext,
    private readonly log: LogOutputChannel,
  ) {
    this.venv = join(context.globalStorageUri.fsPath, "venv");
    this.receipt = join(this.venv, "installed");
    this.source = context.asAbsolutePath(join("dist", "server"));
    this.bundledUv = join(this.source, "prebuilt", WINDOWS ? "uv.exe" : "uv");
  }

  get busy(): boolean {
    return this.running !== undefined;
  }

  /** A platform's .vsix carries uv and llama.cpp. */
  get hasPrebuilt(): boolean {
    return existsSync(this.bundledUv);
  }

  get program(): string | undefined {
    return executable(join(this.venv, WINDOWS ? "Scripts" : "bin", "fim-lsp"));
  }

  get outdated(): boolean {
    const current = existsSync(this.receipt) && readFileSync(this.receipt, "utf8") === this.digest;
    return this.program !== undefined && !current;
  }

  /** Resolves to the installer's last sentence, or to nothing if the user cancelled. */
  async install(): Promise<string | undefined> {
    const running = new AbortController();
    this.running = running;
    const progress = new CancellableProgress(() => running.abort());
    try {
      progress.report("Finding or downloading Python");
      const outcome = await this.runInstaller(running.signal, progress);
      await writeFile(this.receipt, this.digest);
      return outcome;
    } catch (error) {
      if (running.signal.aborted) return undefined;
      throw error;
    } finally {
      progress.close();
      this.running = undefined;
    }
  }

  dispose(): void {
    this.running?.abort();
  }

  private get digest(): string {
    return readFileSync(this.context.asAbsolutePath("dist/server.sha256"), "utf8");
  }

  private async runInstaller(signal: AbortSignal, progress: CancellableProgress): Promise<string> {
    const [python, releases] = [userText("python"), userText("releases")];
    const [program, ...before] = await findPython(python, this.bundledUv);
    const args = [
      // -I also ignores PYTHONIOENCODING, and Windows would then write in its ANSI code page.
      ...[...before, "-I", "-X", "utf8", join(this.source, "install.py")],
      ...["--into", this.venv, "--verbose", "--watch-stdin"],
      ...(python ? ["--python", program] : []),
      ...(releases ? ["--releases", expandHome(releases)] : []),
    ];
    this.log.info(`Running the installer with ${program}`);
    const { ok, stdout, stderr } = await run(program, args, {
      signal,
      graceMs: CLEANUP_MS,
      onLine: (line, stream) => {
        this.log.info(line);
        if (stream === "stdout") progress.report(line);
      },
    });
    if (!ok) throw new Error(lastLine(stderr) || "The installer stopped, and gave no reason.");
    return lastLine(stdout);
  }
}
