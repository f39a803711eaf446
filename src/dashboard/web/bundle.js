// Usage: node bundle.js FOLDER
// Writes the page there as page.html, and as a C++ literal in page.inc.

import { createHash } from "node:crypto";
import { readFileSync, readdirSync, writeFileSync } from "node:fs";
import { basename, dirname, join } from "node:path";
import { argv } from "node:process";
import { fileURLToPath } from "node:url";
import { build } from "esbuild";

const here = dirname(fileURLToPath(import.meta.url));

const { outputFiles, metafile } = await build({
  absWorkingDir: here,
  entryPoints: ["main.tsx"],
  outdir: ".",
  bundle: true,
  minify: true,
  write: false,
  metafile: true,
  jsx: "automatic",
  jsxImportSource: "preact",
  tsconfigRaw: {},
  target: ["chrome111", "firefox115", "safari16.4"],
  logLevel: "warning",
});

/** @param {string} extension */
function output(extension) {
  return outputFiles.find((file) => file.path.endsWith(extension))?.text ?? "";
}

/** The licence of each library that has code in the bundle. */
function licences() {
  const folders = Object.keys(metafile.inputs).flatMap(
    (path) => /^.*node_modules\/[^/]+/.exec(path) ?? [],
  );
  const texts = [...new Set(folders)].sort().map((folder) => {
    const path = join(here, folder);
    const file = readdirSync(path).find((name) => /^licen[cs]e/i.test(name));
    if (!file) throw new Error(`${folder} has no licence file`);
    return `${basename(folder)}\n\n${readFileSync(join(path, file), "utf8").trim()}`;
  });
  return texts.join("\n\n\n").replaceAll("<", "&lt;");
}

const script = output(".js");
// Either would change where a browser takes the script to end.
if (/<!--|<\/script/i.test(script)) throw new Error("the script holds markup");

/** @type {Record<string, string>} */
const parts = {
  SCRIPT: script,
  SCRIPT_HASH: createHash("sha256").update(script).digest("base64"),
  STYLE: output(".css"),
  STYLE_HASH: createHash("sha256").update(output(".css")).digest("base64"),
  LICENCES: licences(),
};
const page = readFileSync(join(here, "index.html"), "utf8").replace(
  /\{\{(\w+)\}\}/g,
  (_, /** @type {string} */ name) => parts[name] ?? "",
);

const folder = argv[2] ?? ".";
writeFileSync(join(folder, "page.html"), page);
writeFileSync(join(folder, "page.inc"), `R"kriger_page(${page})kriger_page"\n`);
