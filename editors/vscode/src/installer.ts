// Installs the server's source, which the extension carries, into a virtual environment of its own.

import { existsSync, readFileSync } from "node:fs";
import { cp, mkdtemp, rm, writeFile } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { type ExtensionContext, type LogOutputChannel, ProgressLocation, window } from "vscode";
import { executable, findProgram, run, WINDOWS } from "./programs";
import { userText } from "./settings";
import { withoutLinks } from "./text";

const PYTHONS = ["python3", "python", "py", "python3.14", "python3.13", "python3.12", "python3.11"];
const NEW_ENOUGH = "import sys; sys.exit(sys.version_info < (3, 11))";

async function findPython(): Promise<string> {
  const chosen = userText("python");
  for (const name of chosen ? [chosen] : PYTHONS) {
    const python = findProgram(name);
    if (python && (await run(python, ["-I", "-c", NEW_ENOUGH])).ok) return python;
  }
  throw new Error(
    chosen
      ? `${chosen} is not Python 3.11 or later. Correct the setting fim-lsp.python.`
      : "Python 3.11 or later was not found. Install it, or give its path in fim-lsp.python.",
  );
}

export class Installer {
  private readonly venv: string;
  private readonly bin: string;
  /** This file holds the source's digest. It is written last, so a partial install is ignored. */
  private readonly receipt: string;
  private running?: AbortController;

  constructor(
    private readonly context: ExtensionContext,
    private readonly log: LogOutputChannel,
  ) {
    this.venv = join(context.globalStorageUri.fsPath, "venv");
    this.bin = join(this.venv, WINDOWS ? "Scripts" : "bin");
    this.receipt = join(this.venv, "installed");
  }

  get busy(): boolean {
    return this.running !== undefined;
  }

  get program(): string | undefined {
    return existsSync(this.receipt) ? executable(join(this.bin, "fim-lsp")) : undefined;
  }

  get outdated(): boolean {
    return existsSync(this.receipt) && readFileSync(this.receipt, "utf8") !== this.digest;
  }

  /** Resolves to false if the user cancelled. */
  async install(): Promise<boolean> {
    const running = new AbortController();
    this.running = running;
    const options = {
      location: ProgressLocation.Notification,
      title: "fim-lsp",
      cancellable: true,
    };
    try {
      await window.withProgress(options, (progress, token) => {
        token.onCancellationRequested(() => running.abort());
        return this.build(running.signal, (step) => {
          progress.report({ message: withoutLinks(step) });
        });
      });
      return true;
    } catch (error) {
      if (running.signal.aborted) return false;
      throw error;
    } finally {
      this.running = undefined;
    }
  }

  dispose(): void {
    this.running?.abort();
  }

  private get digest(): string {
    return readFileSync(this.context.asAbsolutePath("dist/server.sha256"), "utf8");
  }

  private async build(signal: AbortSignal, report: (step: string) => void): Promise<void> {
    const onLine = (line: string) => {
      this.log.info(line);
      if (/Building wheel for llama.cpp.python.*started/.test(line)) {
        report("Compiling llama.cpp, which takes up to ten minutes");
      } else if (/^(Collecting|Installing collected)/.test(line)) {
        report(line.replace(/ \(.*|:.*/, ""));
      }
    };
    const python = join(this.bin, "python");
    // An update keeps the environment, so that the old server still works if it fails.
    if (!(this.outdated && executable(python))) {
      report("Creating a Python environment");
      const base = await findPython();
      await rm(this.receipt, { force: true });
      if (!(await run(base, ["-m", "venv", "--clear", this.venv], { signal, onLine })).ok) {
        throw new Error("Python could not create an environment. On Debian, install python3-venv.");
      }
    }
    // pip builds inside the source folder, and the extension's own may be read-only.
    const source = await mkdtemp(join(tmpdir(), "fim-lsp-"));
    try {
      report("Installing the server");
      await cp(this.context.asAbsolutePath("dist/server"), source, { recursive: true });
      const env = { CMAKE_ARGS: `-DLLAVA_BUILD=OFF ${process.env.CMAKE_ARGS ?? ""}`.trim() };
      const pip = ["-m", "pip", "install", "--no-input", source];
      if (!(await run(python, pip, { env, signal, onLine })).ok) {
        throw new Error("pip failed. It needs a network and a C++ compiler; the log says more.");
      }
    } finally {
      await rm(source, { recursive: true, force: true });
    }
    await writeFile(this.receipt, this.digest);
  }
}
