// Finds and runs programs: never through a shell, and never from or in the workspace.

import { type ChildProcessWithoutNullStreams, spawn } from "node:child_process";
import { once } from "node:events";
import { accessSync, constants, statSync } from "node:fs";
import { homedir } from "node:os";
import { delimiter, isAbsolute, join } from "node:path";
import { createInterface } from "node:readline";

export const WINDOWS = process.platform === "win32";

export function executable(path: string): string | undefined {
  const file = WINDOWS && !/\.exe$/i.test(path) ? `${path}.exe` : path;
  try {
    accessSync(file, constants.X_OK);
    return statSync(file).isFile() ? file : undefined;
  } catch {
    return undefined;
  }
}

/** Takes a full path, a path from `~`, or a name. */
export function findProgram(name: string): string | undefined {
  const path = name.replace(/^~(?=[/\\])/, homedir);
  if (/[/\\]/.test(path)) {
    return isAbsolute(path) ? executable(path) : undefined;
  }
  // pipx and uv install into ~/.local/bin, which a desktop session often leaves off PATH.
  const folders = [...(process.env.PATH ?? "").split(delimiter), join(homedir(), ".local", "bin")];
  return folders
    .filter((folder) => isAbsolute(folder))
    .map((folder) => executable(join(folder, name)))
    .find(Boolean);
}

interface Options {
  env?: NodeJS.ProcessEnv;
  signal?: AbortSignal;
  onLine?: (line: string) => void;
}

export function launch(
  program: string,
  args: string[],
  { env, detached }: { env?: NodeJS.ProcessEnv; detached?: boolean } = {},
): ChildProcessWithoutNullStreams {
  return spawn(program, args, {
    cwd: homedir(),
    env: { ...process.env, PYTHONIOENCODING: "utf-8", ...env },
    windowsHide: true,
    detached,
  });
}

export interface Result {
  ok: boolean;
  stdout: string;
  stderr: string;
}

export async function run(program: string, args: string[], options: Options = {}): Promise<Result> {
  options.signal?.throwIfAborted();
  // It gets its own process group, so that stopping pip stops its compilers too.
  const child = launch(program, args, { env: options.env, detached: !WINDOWS });
  const stop = () => {
    try {
      if (child.pid) process.kill(WINDOWS ? child.pid : -child.pid);
    } catch {
      // It has just ended by itself.
    }
  };
  options.signal?.addEventListener("abort", stop);
  child.stdin.end();
  const output = { stdout: "", stderr: "" };
  for (const stream of ["stdout", "stderr"] as const) {
    createInterface(child[stream]).on("line", (line) => {
      output[stream] += `${line}\n`;
      options.onLine?.(line);
    });
  }
  try {
    const [code] = await once(child, "close");
    options.signal?.throwIfAborted();
    return { ok: code === 0, ...output };
  } finally {
    options.signal?.removeEventListener("abort", stop);
  }
}

export function lastLine(text: string): string {
  return text.trim().split("\n").at(-1) ?? "";
}
