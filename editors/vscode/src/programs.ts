// Finds and runs programs: never through a shell, and never from or in the workspace.

import { type ChildProcessWithoutNullStreams, spawn } from "node:child_process";
import { once } from "node:events";
import { accessSync, constants, statSync } from "node:fs";
import { homedir } from "node:os";
import { delimiter, isAbsolute, join } from "node:path";
import { createInterface } from "node:readline";

export const WINDOWS = process.platform === "win32";

// A desktop session often leaves the folders of pipx, uv and Homebrew off PATH.
const USUAL_FOLDERS = [
  join(homedir(), ".local", "bin"),
  ...(process.platform === "darwin" ? ["/opt/homebrew/bin", "/usr/local/bin"] : []),
];

/** Of PATHEXT only `.exe` counts, since Node runs a `.bat` or `.cmd` only through a shell. */
export function executable(path: string): string | undefined {
  const file = WINDOWS && !/\.exe$/i.test(path) ? `${path}.exe` : path;
  try {
    accessSync(file, constants.X_OK);
    // The Microsoft Store's programs can be run, but statSync throws EACCES on them.
    return WINDOWS || statSync(file).isFile() ? file : undefined;
  } catch {
    return undefined;
  }
}

export function expandHome(path: string): string {
  return path.replace(/^~(?=[/\\])/, homedir);
}

/** Takes a full path, a path from `~`, or a name. The first result is the one that a shell takes. */
export function findPrograms(name: string): string[] {
  const path = expandHome(name);
  // Windows allows quotes around a folder.
  const onPath = (process.env.PATH ?? "").split(delimiter).map((one) => one.replace(/^"|"$/g, ""));
  const folders = [...new Set([...onPath, ...USUAL_FOLDERS])];
  const paths = /[/\\]/.test(path) ? [path] : folders.map((folder) => join(folder, name));
  return paths.filter((one) => isAbsolute(one)).flatMap((one) => executable(one) ?? []);
}

export function launch(
  program: string,
  args: string[],
  env?: NodeJS.ProcessEnv,
): ChildProcessWithoutNullStreams {
  return spawn(program, args, {
    cwd: homedir(),
    env: { ...process.env, PYTHONIOENCODING: "utf-8", ...env },
    windowsHide: true,
  });
}

/** Windows has no signal that lets a program clean up, so it is asked by the end of its input. */
export function end(child: ChildProcessWithoutNullStreams, graceMs: number): void {
  child.stdin.end();
  setTimeout(() => child.kill("SIGKILL"), graceMs).unref();
}

interface Options {
  env?: NodeJS.ProcessEnv;
  signal?: AbortSignal;
  /** How long it may take to end after `signal`. */
  graceMs?: number;
  onLine?: (line: string, stream: "stdout" | "stderr") => void;
}

export interface Result {
  ok: boolean;
  stdout: string;
  stderr: string;
}

/** Rejects if it cannot start the program, or if `signal` ends it. */
export async function run(program: string, args: string[], options: Options = {}): Promise<Result> {
  options.signal?.throwIfAborted();
  const child = launch(program, args, options.env);
  const stop = () => end(child, options.graceMs ?? 0);
  options.signal?.addEventListener("abort", stop);
  const output = { stdout: "", stderr: "" };
  for (const stream of ["stdout", "stderr"] as const) {
    createInterface({ input: child[stream], crlfDelay: Infinity }).on("line", (line) => {
      output[stream] += `${line}\n`;
      options.onLine?.(line, stream);
    });
  }
  try {
    const [code] = await once(child, "close");
    if (code !== 0) options.signal?.throwIfAborted();
    return { ok: code === 0, ...output };
  } finally {
    options.signal?.removeEventListener("abort", stop);
  }
}

export function lastLine(text: string): string {
  return text.trim().split("\n").at(-1) ?? "";
}
