// Bundles the console into ../assets, which the Go package embeds.
import { createHash } from "node:crypto";
import { cpSync, readdirSync, readFileSync, rmSync, statSync, writeFileSync } from "node:fs";
import { build } from "esbuild";

process.chdir(import.meta.dirname);
const out = "../assets";

function licenses(inputs) {
  const folders = inputs.flatMap((input) => input.match(/^.*node_modules\/(@[^/]+\/)?[^/]+/)?.[0] ?? []);
  // dagre's own bundle holds graphlib.
  folders.push("node_modules/@dagrejs/graphlib");
  const notices = [...new Set(folders)].sort().map((folder) => {
    const { name, version } = JSON.parse(readFileSync(`${folder}/package.json`, "utf8"));
    const file = readdirSync(folder).find((entry) => /^licen[cs]e/i.test(entry));
    if (!file) throw new Error(`${name} has no licence file`);
    return `${name} ${version}\n\n${readFileSync(`${folder}/${file}`, "utf8").trim()}\n`;
  });
  return ["The console includes these libraries.\n", ...notices].join(`\n${"-".repeat(80)}\n\n`);
}

// assets_test.go computes the same hash, to notice stale assets without Node.
function stamp() {
  const below = (folder) => readdirSync(folder, { recursive: true }).map((name) => `${folder}/${name.replaceAll("\\", "/")}`);
  const files = ["build.js", "package-lock.json", "tsconfig.json", ...below("public"), ...below("src")];
  const hash = createHash("sha256");
  for (const name of files.filter((name) => statSync(name).isFile() && !name.includes("/.")).sort()) {
    hash.update(`${name}\0${readFileSync(name, "utf8").replaceAll("\r\n", "\n")}\0`);
  }
  return `${hash.digest("hex")}\n`;
}

const { metafile, outputFiles } = await build({
  entryPoints: { app: "src/main.tsx" },
  outdir: out,
  bundle: true,
  minify: true,
  format: "esm",
  target: ["chrome123", "firefox121", "safari17.5"],
  legalComments: "none",
  metafile: true,
  write: false,
});
rmSync(out, { recursive: true, force: true });
cpSync("public", out, { recursive: true });
for (const file of outputFiles) writeFileSync(file.path, file.contents);
writeFileSync(`${out}/licenses.txt`, licenses(Object.keys(metafile.inputs)));
writeFileSync(`${out}/sources.sha256`, stamp());
