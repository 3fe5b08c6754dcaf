// Fills dist/ with the extension, and with the server's source for the extension to install.

import { createHash } from "node:crypto";
import { cpSync, readdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { join, resolve, sep } from "node:path";
import { build } from "esbuild";

const ROOT = "../..";
const FILES = ["install.py", "pyproject.toml", "requirements.lock", "README.md", "LICENSE"];
const FOLDERS = ["installer", "fim_lsp", "models"];
const SHIPPED = /\.(py|typed|toml|json|scm|md|txt|cmake|safetensors)$/;

function copyServer() {
  const packages = FOLDERS.flatMap((folder) =>
    readdirSync(join(ROOT, folder), { recursive: true })
      .filter((file) => SHIPPED.test(file))
      .map((file) => join(folder, file).replaceAll(sep, "/")),
  );
  const digest = createHash("sha256");
  for (const file of [...FILES, ...packages.sort()]) {
    cpSync(join(ROOT, file), join("dist/server", file));
    // Git on Windows checks text out with CRLF. Latin-1 leaves every other byte as it is.
    const content = readFileSync(join(ROOT, file), "latin1").replaceAll("\r\n", "\n");
    digest.update(file).update(content, "latin1");
  }
  // Tells the extension whether the server that it once installed is still this one.
  writeFileSync("dist/server.sha256", digest.digest("hex"));
}

/** A platform's .vsix also carries uv and llama.cpp. */
function copyPrebuilt({ FIM_LSP_PREBUILT: folder, INIT_CWD: npmStartedIn = "" }) {
  if (!folder) return;
  const options = { recursive: true, dereference: true };
  cpSync(resolve(npmStartedIn, folder), "dist/server/prebuilt", options);
}

/** The licences of the bundled libraries ask to travel with their code. */
function copyLicences(inputs) {
  const folders = new Set(
    inputs.map((file) => file.match(/.*node_modules\/(@[^/]+\/)?[^/]+/)?.[0]),
  );
  const notices = [...folders].filter(Boolean).flatMap((folder) =>
    readdirSync(folder)
      .filter((file) => /^licen[cs]e/i.test(file))
      .map((file) => `${folder}\n\n${readFileSync(join(folder, file), "utf8")}`),
  );
  writeFileSync("dist/third-party-licences.txt", notices.join("\n\n"));
}

rmSync("dist", { recursive: true, force: true });
const { metafile } = await build({
  entryPoints: ["src/extension.ts"],
  outfile: "dist/extension.js",
  bundle: true,
  external: ["vscode"],
  platform: "node",
  target: "node20",
  minify: true,
  metafile: true,
});
copyServer();
copyPrebuilt(process.env);
copyLicences(Object.keys(metafile.inputs));
cpSync(join(ROOT, "LICENSE"), "LICENSE");
