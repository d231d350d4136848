// What a reader does with a report. `main.rs` makes the pages, and runs
// `node scenarios.mjs SCENARIO PAGE...`. With SPU_SCREENSHOTS, each page's picture goes to that folder.
import assert from "node:assert/strict";
import { basename, join } from "node:path";

import { open, painted, withBrowser } from "./browser.mjs";

/** @typedef {import("./browser.mjs").Page} Page */

/** @param {Page} page @param {string} selector */
const text = (page, selector) => page.locator(selector).first().innerText();

/** @param {Page} page @param {string} name */
const press = (page, name) => page.getByRole("button", { name, exact: true }).click();

/** A section's first canvas, once it is seen to hold a drawing. @param {Page} page @param {string} id */
async function drawing(page, id) {
  await painted(page);
  const { colors, picture } = await page
    .locator(`#${id} canvas`)
    .first()
    .evaluate((/** @type {HTMLCanvasElement} */ canvas) => {
      const pixels = canvas.getContext("2d")?.getImageData(0, 0, canvas.width, canvas.height);
      return {
        colors: new Set(new Uint32Array(pixels?.data.buffer ?? new ArrayBuffer(0))).size,
        picture: canvas.toDataURL(),
      };
    });
  assert.ok(colors > 8, `#${id} is blank`);
  return picture;
}

/** The cycles that the timeline shows. @param {Page} page */
const span = async (page) =>
  Number(/([\d,]+) cycles/.exec(await text(page, "#timeline .status"))?.[1].replaceAll(",", ""));

/** @param {Page} page */
const sections = (page) =>
  page.locator("main > section").evaluateAll((all) => all.map((section) => section.id));

/** @type {Record<string, (page: Page) => Promise<void>>} */
const scenarios = {
  async demo(page) {
    const all = ["verdict", "scene", "frames", "timeline", "code", "store"];
    assert.deepEqual(await sections(page), all);
    assert.match(await text(page, "#verdict .headline"), /^Bound by /);
    assert.equal(await page.locator("#verdict .hot li").count(), 3);
    assert.match(await text(page, "#verdict .tiles"), /Budget of 16.7 ms/i);
    assert.match(await text(page, "#store table"), /stack/);
    await drawing(page, "frames");
    await drawing(page, "timeline");

    const last = await drawing(page, "scene");
    if ((await text(page, ".facts")).startsWith("1 frame ")) return;
    const scrubber = page.getByLabel("Scrub through the frames");
    await scrubber.press("Home");
    assert.equal(await text(page, "#scene .player .status"), "frame 0");
    assert.ok(last !== (await drawing(page, "scene")), "the scene stands still");
    await scrubber.press("End");
    assert.ok(last === (await drawing(page, "scene")), "the last frame has changed");
  },

  async stall(page) {
    assert.equal(await text(page, "#verdict .headline"), "Bound by DMA latency");
    const hottest = page.locator("#verdict .hot li").first();
    assert.match(await hottest.innerText(), /waits of .* issued at naive\.c:\d+/);
    await hottest.getByRole("button").first().click();
    assert.match(await text(page, "#source [aria-selected]"), /dma_wait/);
    assert.match(await text(page, "#code .details"), /DMA wait/);

    await press(page, "Whole run");
    const [whole, before] = [await span(page), await drawing(page, "timeline")];
    await press(page, "Zoom in");
    assert.ok(Math.abs((await span(page)) - whole / 2) <= 1);
    assert.ok(before !== (await drawing(page, "timeline")), "zooming has changed nothing");
    await page.locator("#timeline canvas").press("0");
    assert.equal(await span(page), whole);
    await press(page, "Longest wait");
    assert.ok((await span(page)) < whole / 20);
    assert.match(await text(page, "#timeline .inspector"), /DMA wait[^]*naive\.c:\d+/);

    await page.locator("#frames canvas").press("Home");
    assert.match(await text(page, "#frames > .status"), /^frame 0: /);
    assert.equal(await text(page, "#scene .player .status"), "frame 0");
    await press(page, "Play");
    await page.locator("#scene .player .status", { hasNotText: /^frame 0$/ }).waitFor();
    await press(page, "Pause");

    await page.setViewportSize({ width: 420, height: 800 });
    await painted(page);
    assert.ok(await page.evaluate("document.documentElement.scrollWidth <= innerWidth"));
  },

  async race(page) {
    assert.equal((await sections(page))[0], "fault");
    assert.equal(await text(page, "#fault .headline"), "dma-race");
    const sides = await page.locator("#fault .guilty").allInnerTexts();
    assert.match(sides.join("|"), /return buffer\[0\];\|.*mfc_get/s);
  },

  async sampled(page) {
    assert.match(await text(page, "#scene .left-out"), /\d/);
    assert.match(await text(page, "#timeline .left-out"), /\d/);
    await drawing(page, "scene");
  },

  async empty(page) {
    assert.match(await text(page, "#verdict"), /No simulated time|Bound by/);
    assert.doesNotMatch(await text(page, "main"), /NaN|Infinity|undefined/);
  },

  async markup(page) {
    const markup = process.env.MARKUP ?? assert.fail("MARKUP is not set");
    for (const place of ["h1", ".facts", "#scene .layers", "#scene .counter", "#source", "#store"])
      assert.ok((await page.locator(place).first().textContent())?.includes(markup), place);
    assert.equal(await page.locator("img, body script").count(), 0);
    assert.equal(await page.evaluate("window.injected"), undefined);
  },
};

const [scenario, ...paths] = process.argv.slice(2);
await withBrowser(async (browser) => {
  for (const path of paths) {
    console.log(path);
    const { page, problems } = await open(browser, path);
    assert.deepEqual(problems, []);
    const folder = process.env.SPU_SCREENSHOTS;
    if (folder)
      await page.screenshot({ path: join(folder, `${basename(path)}.png`), fullPage: true });
    await scenarios[scenario](page);
    assert.deepEqual(problems, []);
    await page.close();
  }
});
