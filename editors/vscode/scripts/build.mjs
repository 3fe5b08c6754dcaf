// Fills dist/ with the extension, and with the server's source for the extension to install.

import { createHash } from "node:crypto";
import { cpSync, readdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { build } from "esbuild";

const ROOT = "../..";
const SHIPPED = /\.(py|typed|toml|json|scm|md|safetensors)$/;

function copyServer() {
  const packages = ["fim_lsp", "models"].flatMap((folder) =>
    readdirSync(join(ROOT, folder), { recursive: true })
      .filter((file) => SHIPPED.test(file))
      .map((file) => join(folder, file)),
  );
  const digest = createHash("sha256");
  for (const file of ["pyproject.toml", "README.md", "LICENSE", ...packages.sort()]) {
    cpSync(join(ROOT, file), join("dist/server", file));
    digest.update(file).update(readFileSync(join(ROOT, file)));
  }
  // Tells the extension whether the server that it once installed is still this one.
  writeFileSync("dist/server.sha256", digest.digest("hex"));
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
copyLicences(Object.keys(metafile.inputs));
cpSync(join(ROOT, "LICENSE"), "LICENSE");
