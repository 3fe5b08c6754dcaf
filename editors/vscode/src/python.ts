// Finds something that can run the installer: a Python, or uv, which brings one.

import { chmod } from "node:fs/promises";
import { findPrograms, run } from "./programs";

export type Command = [program: string, ...args: string[]];

const PYTHONS = ["python3", "python", "py", "python3.14", "python3.13", "python3.12", "python3.11"];
const NEW_ENOUGH = "import sys; print(sys.version_info >= (3, 9))";
// Without the developer tools, this is a stub that opens a dialog.
const APPLE_PYTHON = "/usr/bin/python3";

/** It is empty if the program fails. */
function outputOf(program: string, args: string[]): Promise<string> {
  return run(program, args, { signal: AbortSignal.timeout(30_000) }).then(
    ({ ok, stdout }) => (ok ? stdout : ""),
    () => "",
  );
}

/** Each is tried, since one may be too old, or the Microsoft Store's pointer to its download. */
async function firstToSay(answer: string, programs: string[], args: string[]) {
  for (const program of programs) {
    if ((await outputOf(program, args)).includes(answer)) return program;
  }
  return undefined;
}

/** `chosen` is the setting fim-lsp.python. The command takes Python's arguments. */
export async function findPython(chosen: string, bundledUv: string): Promise<Command> {
  const stub = process.platform === "darwin" && !(await outputOf("/usr/bin/xcode-select", ["-p"]));

  async function python(names: string[]): Promise<Command | undefined> {
    const programs = names.flatMap(findPrograms).filter((one) => !(stub && one === APPLE_PYTHON));
    const found = await firstToSay("True", programs, ["-I", "-c", NEW_ENOUGH]);
    return found ? [found] : undefined;
  }

  async function uv(name: string): Promise<Command | undefined> {
    const found = await firstToSay("uv ", findPrograms(name), ["--version"]);
    // Otherwise uv would run the stub to ask for its version.
    const own = stub ? ["--managed-python"] : [];
    const options = ["--no-project", "--no-config", "--python", ">=3.9", ...own];
    return found ? [found, "run", ...options, "python"] : undefined;
  }

  // A .vsix may lose the execute bit. If there is no such file, the others are tried.
  await chmod(bundledUv, 0o755).catch(() => {});
  const command = chosen
    ? await python([chosen])
    : ((await uv(bundledUv)) ?? (await python(PYTHONS)) ?? (await uv("uv")));
  if (command) return command;
  throw new Error(
    chosen
      ? `${chosen} is not Python 3.11 or later. Correct the setting fim-lsp.python.`
      : "Neither Python 3.9 or later nor uv was found. Install one of them, and try again.",
  );
}
