// Headless Chromium. Set SCREENSHOTS to a folder to keep a picture of each page.

import assert from "node:assert/strict";
import { existsSync } from "node:fs";
import { delimiter, join } from "node:path";

import { chromium } from "playwright-core";

/** Text that would run, or break out of its place, if a page took it for markup. */
export const MARKUP = `<img src=x onerror="document.title='ran'"></td></script><u>'); DROP TABLE runs;--`;

const QUIET = [
  "--disable-gpu",
  "--disable-lcd-text",
  "--disable-quic",
  "--no-first-run",
  "--disable-background-networking",
  "--disable-component-update",
  "--disable-sync",
];

/** A page that notes its errors, and any request to another site.
 * @param {import("node:test").TestContext} t @param {string} site
 * @param {import("playwright-core").BrowserContextOptions} [options] */
export async function browse(t, site, options) {
  const onPath = (process.env.PATH ?? "").split(delimiter).map((folder) => join(folder, "chromium"));
  const executablePath = process.env.CHROMIUM ?? onPath.find(existsSync) ?? assert.fail("chromium is not on PATH");
  const browser = await chromium.launch({ executablePath, args: QUIET });
  t.after(() => browser.close());
  const page = await browser.newPage({ viewport: { width: 1100, height: 800 }, ...options });
  /** @type {string[]} */
  const problems = [];
  page.on("pageerror", (error) => problems.push(error.message));
  page.on("console", (message) => message.type() === "error" && problems.push(message.text()));
  page.on("request", (request) => request.url().startsWith(site) || problems.push(request.url()));
  /** Checks the page, and takes a picture of it or of a part.
   * @param {string} name @param {import("playwright-core").Locator | { fullPage: boolean }} [part] */
  async function look(name, part = { fullPage: true }) {
    assert.deepEqual(problems, []);
    assert.equal(await page.locator("img, u, main script").count(), 0);
    assert(await page.evaluate(() => document.documentElement.scrollWidth <= innerWidth), `${name} is too wide`);
    if (!process.env.SCREENSHOTS) return;
    const path = join(process.env.SCREENSHOTS, `${name}.png`);
    await ("fullPage" in part ? page.screenshot({ path, ...part }) : part.screenshot({ path }));
  }
  return { page, look };
}
