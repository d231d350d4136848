// Makes the README's picture: `node docs/picture.mjs OUT.png REPORT.html...`
// It stacks each report's verdict and timeline, with all timelines on one scale.
import { open, painted, withBrowser } from "../tests/report/browser.mjs";

/** The first cycles of each run are shown, as many as these. */
const CYCLES = 400_000;
const STYLE = `header.top, footer, .facts, .keys, .left-out, .inspector, .tools, section > header,
  #verdict .columns, .stages, .about, #scene, #frames, #code, #store { display: none !important }
  main { padding: 4px 12px !important } section { margin: 6px 0 !important }`;

const [output, ...reports] = process.argv.slice(2);
await withBrowser(async (browser) => {
  const pictures = [];
  for (const report of reports) {
    const { page } = await open(browser, report, { viewport: { width: 1100, height: 900 } });
    await page.evaluate(`location.hash = "#cycles=0..${CYCLES}"`);
    await page.addStyleTag({ content: STYLE });
    await page.locator("#verdict").evaluate((verdict) => {
      const [title, headline] = ["h1", ".headline"].map((it) => document.querySelector(it));
      headline?.prepend(`${title?.textContent}. `);
      verdict.prepend(headline ?? "");
    });
    await painted(page);
    pictures.push((await page.locator("main").screenshot()).toString("base64"));
  }
  const page = await browser.newPage({ viewport: { width: 1100, height: 100 } });
  const images = pictures.map(
    (it) => `<img style="display:block" src="data:image/png;base64,${it}">`,
  );
  await page.setContent(`<body style="margin:0">${images.join("")}`);
  await page.screenshot({ path: output, fullPage: true });
});
