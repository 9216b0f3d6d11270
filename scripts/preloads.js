// Keeps index.html's list of modules in step with the files. With --check, only says whether it is.

import { readdirSync, readFileSync, writeFileSync } from "node:fs";

const folder = new URL("../live_ui/followspot_ui/static/", import.meta.url);
const index = new URL("index.html", folder);

const links = readdirSync(folder, { recursive: true })
  .filter((name) => name.endsWith(".js") && name !== "main.js")
  .map((name) => `    <link rel="modulepreload" href="static/${name.replaceAll("\\", "/")}">\n`)
  .sort();
const before = readFileSync(index, "utf8");
const after = before.replace(/( *<link rel="modulepreload".*\n)*(?= {2}<\/head>)/, links.join(""));

if (!process.argv.includes("--check")) writeFileSync(index, after);
else if (after !== before) {
  console.error("index.html does not preload exactly the page's modules. Run: node scripts/preloads.js");
  process.exitCode = 1;
}
