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

/** What each section has of the choice. @param {Page} page */
const chosen = async (page) => ({
  scene: await text(page, "#scene .player .status"),
  bar: (await text(page, "#frames > .status")).split(":")[0],
  span: await text(page, "#timeline .inspector"),
  timeline: await drawing(page, "timeline"),
  line: await text(page, "#source [aria-selected]"),
});

/** Whether all of an element is on the screen, below the page's header. @param {Page} page @param {string} selector */
const isInSight = (page, selector) =>
  page.locator(selector).evaluate((element) => {
    const { top, bottom, left, right } = element.getBoundingClientRect();
    const header = document.querySelector(".top")?.getBoundingClientRect().bottom ?? 0;
    return top >= header && bottom <= innerHeight + 1 && left >= 0 && right <= innerWidth;
  });

/** The elements that have more in them than they show from side to side. @param {Page} page */
const cutOff = (page) =>
  page
    .locator("html, #verdict *, #graph *, #code *")
    .evaluateAll((all) =>
      all
        .filter((it) => it.clientWidth > 0 && it.scrollWidth > it.clientWidth + 1)
        .map((it) => `${it.tagName}#${it.id}.${it.className}`),
    );

/** Goes to an address, as a link from elsewhere does. @param {Page} page @param {string} url */
async function arrive(page, url) {
  await page.goto("about:blank");
  await page.goto(url);
  await painted(page);
}

/** @param {Page} page @param {string} name */
async function screenshot(page, name, fullPage = true) {
  const folder = process.env.SPU_SCREENSHOTS;
  if (folder) await page.screenshot({ path: join(folder, `${name}.png`), fullPage });
}

/** How many of the timeline's pixels have a colour of the style sheet, left and right of the fault's line. @param {Page} page @param {string} name */
async function aroundFault(page, name) {
  await painted(page);
  return page
    .locator("#timeline canvas")
    .evaluate((/** @type {HTMLCanvasElement} */ canvas, name) => {
      const { width, height } = canvas;
      const data = canvas.getContext("2d")?.getImageData(0, 0, width, height).data ?? [];
      /** The columns of the pixels that have a colour, below the overview. @param {string} color */
      function columns(color) {
        canvas.style.color = `var(--${color})`;
        const rgb = getComputedStyle(canvas).color.match(/\d+/g)?.map(Number) ?? [];
        const pixels = Array.from({ length: width * (height - 40) }, (_, i) => i + 40 * width);
        return pixels
          .filter((pixel) => rgb.every((value, i) => data[4 * pixel + i] === value))
          .map((pixel) => pixel % width);
      }
      const fault = columns("bad").at(-1) ?? NaN;
      const found = columns(name);
      return [found.filter((x) => x < fault - 2).length, found.filter((x) => x > fault + 2).length];
    }, name);
}

/** @type {Record<string, (page: Page) => Promise<void>>} */
const scenarios = {
  async demo(page) {
    const all = ["verdict", "scene", "frames", "graph", "timeline", "code", "store"];
    assert.deepEqual(await sections(page), all);
    assert.match(await text(page, "#graph .box.critical"), /\d/);
    assert.match(await text(page, "#verdict .headline"), /^Bound by /);
    assert.equal(await page.locator("#verdict .hot li").count(), 3);
    assert.match(await text(page, "#verdict .tiles"), /Budget of 16.7 ms/i);
    assert.match(await text(page, "#store table"), /stack/);
    assert.match(await text(page, "#verdict .advice"), /^To save up to /);
    assert.match(await text(page, "#verdict .stages .part"), /\d/);
    assert.match(await text(page, ".about"), /\w+ \w+ \w+/);
    assert.deepEqual(await cutOff(page), []);
    const labels = await page.locator("#scene :is(.layers button, .counter)").allInnerTexts();
    const names = labels.map((label) => label.replace(/[\s×\d,.–-]+$/, ""));
    assert.equal(new Set(names).size, names.length, `one name has two meanings: ${labels}`);
    assert.ok(!names.includes("hero") || labels.includes("hero × 1"), String(labels));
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
  },

  async choice(page) {
    const opened = await chosen(page);
    assert.deepEqual([opened.scene, opened.bar], ["frame 19", "frame 19"]);

    await press(page, "Whole run");
    const canvas = page.locator("#timeline canvas");
    const { width } = (await canvas.boundingBox()) ?? assert.fail();
    await canvas.click({ position: { x: 64 + ((width - 64) * 5.5) / 20, y: 72 } });
    const inTimeline = await chosen(page);
    assert.deepEqual([inTimeline.scene, inTimeline.bar], ["frame 5", "frame 5"]);

    await press(page, "Longest wait");
    const atWait = await chosen(page);
    const address = page.url();
    const frame = /frame=(\d+)/.exec(address)?.[1];
    assert.deepEqual([atWait.scene, atWait.bar], [`frame ${frame}`, `frame ${frame}`]);
    const line = /at naive\.c:(\d+)/.exec(atWait.span)?.[1];
    assert.match(atWait.line, new RegExp(`\\b${line}\\s+gt->dma_wait`));

    await page.reload();
    assert.deepEqual(await chosen(page), atWait);
    await page.goBack();
    assert.deepEqual(await chosen(page), inTimeline);
    await page.goForward();
    await page.getByRole("link", { name: "Local store" }).click();
    assert.deepEqual(await chosen(page), atWait);

    // However many frames a playback shows, it is one step.
    await press(page, "Play");
    const { length } = await page.evaluate("({ length: history.length })");
    for (const name of [/^frame 1\d$/, /^frame \d$/])
      await page.locator("#scene .player .status", { hasText: name }).waitFor();
    assert.ok((await page.evaluate("history.length")) <= length + 1);
    await page.goBack();
    assert.deepEqual(await chosen(page), atWait);

    await arrive(page, address);
    assert.deepEqual(await chosen(page), atWait);
    assert.ok(await isInSight(page, "#timeline > header"));

    const [file] = address.split("#");
    await arrive(page, `${file}#frame=3`);
    assert.equal((await chosen(page)).scene, "frame 3");
    await arrive(page, `${file}#frame=x&span=%&cycles=9..&line=nowhere.c:1&pc=-&section=<b>`);
    assert.deepEqual(await chosen(page), opened);
  },

  async widths(page) {
    const [file] = page.url().split("#");
    for (const width of [390, 1280]) {
      await page.setViewportSize({ width, height: 800 });
      await arrive(page, file);
      await screenshot(page, `stall-${width}`);
      assert.deepEqual(await cutOff(page), []);
      assert.doesNotMatch(await text(page, "#verdict"), /Try /);

      const issuer = page.locator("#verdict .wait .link").first();
      await issuer.scrollIntoViewIfNeeded();
      await issuer.click();
      await screenshot(page, `line-${width}`, false);
      assert.match(await text(page, "#source [aria-selected]"), /dma_get/);
      assert.ok(await isInSight(page, "#source [aria-selected]"), `a click at ${width}`);
      await arrive(page, `${file}#line=naive.c:21`);
      assert.match(await text(page, "#source [aria-selected]"), /21\s+gt->dma_wait/);
      assert.ok(await isInSight(page, "#source [aria-selected]"), `a link at ${width}`);
    }
  },

  async own(page) {
    assert.equal(await text(page, ".about"), "Everything gets older.");
    assert.equal(await text(page, "#verdict .headline"), "Bound by dispatch");
    assert.match(await text(page, "#verdict .note"), /no PPU work/);
    const cells = await page.locator("#verdict .stages .part > *").allInnerTexts();
    assert.deepEqual(cells.slice(0, 4), ["age", "", "6", "96"]);
    const [each, ...parts] = cells.slice(4).map((cell) => Number(cell.replace(",", "")));
    assert.ok(Math.abs(parts.reduce((a, b) => a + b) - each) < 3, String(cells));

    await page.getByLabel("Scrub through the frames").press("Home");
    const canvas = page.locator("#scene canvas").first();
    const { width, height } = (await canvas.boundingBox()) ?? assert.fail();
    const following = () => page.locator("#scene .following").textContent();
    await canvas.click({ position: { x: width - 5, y: height - 5 } });
    assert.equal(await following(), "");
    await canvas.click({ position: { x: width / 2 + 35, y: height / 2 - 35 } });
    assert.match((await following()) ?? "", /“rising”/);
    await page.getByLabel("Scrub through the frames").press("End");
    assert.match((await following()) ?? "", /“sinking”/);
  },

  async race(page) {
    assert.equal((await sections(page))[0], "fault");
    assert.equal(await text(page, "#fault .headline"), "dma-race");
    const sides = await page.locator("#fault .guilty").allInnerTexts();
    assert.match(sides.join("|"), /return buffer\[0\];\|.*mfc_get/s);
    assert.match(
      await text(page, "#timeline .inspector"),
      /^get of 16 B: still in flight[^]*a side of the race/,
    );
    const [before, after] = await aroundFault(page, "issue");
    assert.ok(before > 0 && after === 0, `the SPU runs for ${before} and ${after} pixels`);
    assert.ok((await aroundFault(page, "bad"))[1] > 1000, "the transfer is not drawn");

    await page.locator("#fault .evidence button").first().click();
    assert.match(await text(page, "#assembly .guilty[aria-selected]"), /\blq[adrx]\b/);
    assert.ok(await isInSight(page, "#assembly .guilty"));
  },

  async raceOfJobs(page) {
    assert.equal(await text(page, "#fault .headline"), "dma-race");
    const transfers = page.locator("#fault .evidence li", { hasText: "racing transfer" });
    assert.equal(await transfers.count(), 2);
    await transfers.last().getByRole("button").click();
    assert.match(await text(page, "#timeline .inspector"), /a side of the race/);
    const [before, after] = await aroundFault(page, "issue");
    assert.ok(before > 0 && after === 0, `the SPUs run for ${before} and ${after} pixels`);
  },

  async zones(page) {
    const markup = process.env.MARKUP ?? assert.fail("MARKUP is not set");
    const rows = await page.locator("#zones .part").allInnerTexts();
    const [grow, inner, age, birthdays] = rows.map((row) => row.trim().split(/\s*\t\s*/));
    assert.deepEqual([grow[0], grow[1], inner[0]], ["grow", "age.c:4", markup]);
    assert.deepEqual(age, ["age", "age.c:7", "96", "1", "5.5", "10"]);
    assert.deepEqual(birthdays, ["birthdays", "age.c:6", "96", "96", "1", "1", "1"]);
    assert.deepEqual(await cutOff(page), []);
    await press(page, "age.c:4");
    assert.match(await text(page, "#source [aria-selected]"), /SPU_ZONE\("grow"\)/);

    const canvas = page.locator("#timeline canvas");
    const { width } = (await canvas.boundingBox()) ?? assert.fail();
    const seen = [];
    for (let y = 80; y < 170; y += 7) {
      await canvas.click({ position: { x: width * 0.6, y } });
      seen.push(await text(page, "#timeline .inspector"));
    }
    for (const name of ["grow", markup])
      assert.ok(
        seen.some((details) => details.startsWith(`${name}: `)),
        String(seen),
      );
    assert.equal(await page.evaluate("window.injected"), undefined);
  },

  async graph(page) {
    const markup = process.env.MARKUP ?? assert.fail("MARKUP is not set");
    const [file] = page.url().split("#");
    assert.match(await text(page, "#verdict .tiles"), /Total work[^]*Critical path/);
    for (const width of [390, 1280]) {
      await page.setViewportSize({ width, height: 800 });
      await arrive(page, `${file}#frame=1&section=graph`);
      await screenshot(page, `graph-${width}`, false);
      assert.deepEqual(await cutOff(page), []);
      await drawing(page, "graph");
      assert.match(await text(page, "#graph header .status"), /^frame 1: 5 nodes/);
      const names = (/** @type {string} */ boxes) =>
        page.locator(`#graph ${boxes} b`).allInnerTexts();
      assert.deepEqual(await names(".box.critical"), ["sort", "steer", "wounds", "draw"]);
      assert.deepEqual(await names(".box:not(.critical)"), [markup]);

      await page.locator("#graph .box", { hasText: "wounds" }).click();
      assert.ok(await isInSight(page, "#graph .node"), `the details at ${width}`);
      const details = await text(page, "#graph .node");
      assert.match(
        details,
        /on the PPU[^]*It follows[^]*steer, since both use units[^]*followed by\s+draw/,
      );
      await screenshot(page, `node-${width}`, false);
      const atNode = page.url();

      const gaps = page.locator("#graph li", { hasText: "gaps)" });
      assert.match(
        await gaps.first().innerText(),
        /sort: steer had to follow it, since both use units/,
      );
      await gaps.first().getByRole("button").click();
      assert.ok(await isInSight(page, "#timeline > header"));
      const gap = await text(page, "#timeline .inspector");
      assert.match(gap, /^idle, waiting for sort: [^]*both use units/);
      await screenshot(page, `gap-${width}`, false);
      await page.reload();
      assert.equal(await text(page, "#timeline .inspector"), gap);
      await press(page, "sort in the graph");
      assert.match(await text(page, "#graph [aria-pressed=true]"), /^sort/);

      await page.goBack();
      await page.goBack();
      assert.equal(await text(page, "#graph .node"), details);
      await arrive(page, atNode);
      assert.equal(await text(page, "#graph .node"), details);
      await page.locator("#frames canvas").press("Home");
      assert.match(await text(page, "#graph header .status"), /^frame 0: /);
      assert.equal(await page.locator("#graph [aria-pressed=true]").count(), 0);
    }
    assert.equal(await page.evaluate("window.injected"), undefined);
  },

  async largeGraph(page) {
    const [file] = page.url().split("#");
    for (const width of [390, 1280]) {
      await page.setViewportSize({ width, height: 800 });
      await arrive(page, `${file}#section=graph`);
      await screenshot(page, `large-graph-${width}`);
      assert.match(await text(page, "#graph header .status"), /3,600 nodes/);
      const boxes = await page.locator("#graph .box b").allInnerTexts();
      assert.deepEqual(boxes.sort(), [
        "act × 1,000",
        "look × 1,000",
        "others × 600",
        "think × 1,000",
      ]);
      assert.ok((await page.locator("#verdict .stages tr").count()) < 20);
      assert.doesNotMatch(await text(page, "#verdict"), /Join its/);
      assert.deepEqual(await cutOff(page), []);
      await page.locator("#graph .box", { hasText: "think × 1,000" }).click();
      const place = async () =>
        Number(/(\d+) of 1,000/.exec(await text(page, "#graph .node h3"))?.[1]);
      const first = await place();
      await press(page, "Next");
      assert.equal(await place(), (first % 1000) + 1);
      assert.match(await text(page, "#graph .node"), /It follows\s+(look|order)/);
    }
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
    const places = ["h1", ".about", ".facts", ".advice", ".stages", ".layers", ".counter"];
    for (const place of [...places, "#source", "#store"])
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
    await screenshot(page, basename(path));
    await scenarios[scenario](page);
    assert.deepEqual(problems, []);
    await page.close();
  }
});
