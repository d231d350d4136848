// Opens reports in headless Chromium. `npm ci --prefix .ci` installs the driver.
import { execFileSync } from "node:child_process";
import { createRequire } from "node:module";
import { pathToFileURL } from "node:url";

/** @typedef {import("playwright-core").Page} Page */

/** @type {import("playwright-core")} */
const { chromium } = createRequire(new URL("../../.ci/", import.meta.url))("playwright-core");

/**
 * Runs `use` with a browser: the one that `CHROMIUM` names, or the one on the path.
 * @param {(browser: import("playwright-core").Browser) => Promise<void>} use
 */
export async function withBrowser(use) {
  const executablePath =
    process.env.CHROMIUM ??
    execFileSync("sh", ["-c", "command -v chromium"], { encoding: "utf8" }).trim();
  const args = ["--disable-gpu", "--disable-quic", "--disable-sync"];
  const browser = await chromium.launch({ executablePath, args });
  try {
    await use(browser);
  } finally {
    await browser.close();
  }
}

/**
 * `problems` gathers the page's errors, and its requests for anything but itself.
 * @param {import("playwright-core").Browser} browser @param {string} path
 * @param {import("playwright-core").BrowserContextOptions} options
 */
export async function open(browser, path, options = {}) {
  const viewport = { width: 1280, height: 900 };
  const page = await browser.newPage({ viewport, offline: true, ...options });
  const url = pathToFileURL(path).href;
  /** @type {string[]} */
  const problems = [];
  page.on("pageerror", (error) => problems.push(String(error.stack)));
  page.on("console", (message) => message.type() === "error" && problems.push(message.text()));
  page.on(
    "request",
    (it) => it.url().split("#")[0] !== url && problems.push(`it asked for ${it.url()}`),
  );
  await page.goto(url);
  await painted(page);
  return { page, problems };
}

/** Waits until the canvases show what has been asked of them. @param {Page} page */
export const painted = (page) =>
  page.evaluate(
    "new Promise((done) => requestAnimationFrame(() => requestAnimationFrame(() => done(0))))",
  );
