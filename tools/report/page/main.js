// Puts the sections in order: what went wrong, the verdict, and then the evidence.
import { followAddress, goTo } from "./choice.js";
import { codeSection } from "./code.js";
import { run } from "./data.js";
import { h } from "./dom.js";
import { faultSection } from "./fault.js";
import { count } from "./format.js";
import { framesSection } from "./frames.js";
import { graphSection } from "./graph.js";
import { marksSection } from "./marks.js";
import { sceneSection } from "./scene.js";
import { storeSection } from "./store.js";
import { themeButton } from "./theme.js";
import { timelineSection } from "./timeline.js";
import { verdictSection } from "./verdict.js";

function runFacts() {
  const { machine, frames } = run;
  const facts = [
    frames.count > 0 && count(frames.count, "frame"),
    `${count(machine.spus.length, "SPU")} at ${machine.ghz} GHz`,
    count(machine.cycles, "cycle"),
    count(machine.instructions, "instruction"),
    !machine.checked && "race checker off",
    run.outcome,
  ];
  return h(
    "div",
    "",
    run.about && h("p", "about", run.about),
    h("p", "facts", facts.filter(Boolean).join(" · ")),
  );
}

/** @param {HTMLElement} section */
function sectionLink({ id, ariaLabel }) {
  const link = h("a", { href: `#${id}` }, ariaLabel?.split(",")[0]);
  link.addEventListener("click", (event) => {
    // Following it would drop the rest of the address.
    event.preventDefault();
    goTo(id);
  });
  return link;
}

const sections = [
  faultSection,
  verdictSection,
  marksSection,
  sceneSection,
  framesSection,
  graphSection,
  timelineSection,
  codeSection,
  storeSection,
].flatMap((make) => make() ?? []);
document.title = `${run.title} · SPU report`;
document.body.append(
  h(
    "header",
    "top",
    h("h1", "", run.title),
    h("nav", "", ...sections.map(sectionLink)),
    themeButton(),
  ),
  h("main", "", runFacts(), ...sections),
  h(
    "footer",
    "muted",
    "All times are simulated. The PPU’s work costs what the game declares for it.",
  ),
);
followAddress();
