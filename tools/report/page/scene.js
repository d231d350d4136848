// The scene's player: the view, the scrubber, the layers and the counters.
import { swatch } from "./bars.js";
import { choice, chooseFrame, onChoice } from "./choice.js";
import { best, clamp, run } from "./data.js";
import {
  button,
  fill,
  h,
  keyHelp,
  onKeys,
  onPointer,
  onZoom,
  section,
  showTip,
  toggle,
} from "./dom.js";
import { markOf, readMesh, readShots } from "./film.js";
import { threeDigits, whole } from "./format.js";
import { Stage } from "./stage.js";
import { box, color, seriesColor, surface } from "./theme.js";

const FRAMES_PER_SECOND = 60;
/** A click counts within so many pixels of a thing's edge. */
const CLICK_REACH = 16;

/** Says which shot is on show, and moves it on. */
class Player {
  isPlaying = false;
  speed = 1;
  /** @type {((index: number) => void)[]} */
  views = [];
  playButton = button("Play", () => this.setPlaying(!this.isPlaying), { class: "play" });
  status = h("span", "status");

  /** @param {(import("./data.js").Frame | null)[]} frames Each shot's. */
  constructor(frames) {
    this.frames = frames;
    this.index = frames.length - 1;
    this.scrubber = h("input", {
      type: "range",
      min: 0,
      max: this.index,
      "aria-label": "Scrub through the frames",
    });
    this.scrubber.addEventListener("input", () => this.scrub(this.scrubber.valueAsNumber));
    onKeys(this.scrubber, { " ": () => this.playButton.click() });
    onChoice(["frame"], () => this.showChoice());
  }

  showChoice() {
    const { frames } = this;
    const wanted = choice.frame?.index;
    if (frames[this.index]?.index !== wanted) {
      this.stop();
      /** @param {number} shot */
      const nearness = (shot) => -Math.abs((frames[shot]?.index ?? -1) - (wanted ?? 0));
      this.index = wanted === undefined ? frames.length - 1 : (best(frames.keys(), nearness) ?? 0);
    }
    this.show();
  }

  show() {
    const frame = this.frames[this.index];
    const isChosen = !choice.frame || choice.frame.index === frame?.index;
    const name = frame?.name ?? "the start";
    this.scrubber.valueAsNumber = this.index;
    this.scrubber.ariaValueText = this.status.textContent = isChosen
      ? name
      : `${name}, the nearest kept`;
    for (const view of this.views) view(this.index);
  }

  /** @param {number} index */
  chooseShot(index) {
    this.index = clamp(index, 0, this.frames.length - 1);
    chooseFrame(this.frames[this.index] ?? undefined);
    // A frame may have several shots.
    this.show();
  }

  /** @param {number} index */
  scrub(index) {
    this.stop();
    this.chooseShot(index);
  }

  stop() {
    cancelAnimationFrame(this.request ?? 0);
    [this.isPlaying, this.playButton.textContent] = [false, "Play"];
  }

  /** @param {boolean} on */
  setPlaying(on) {
    if (!on) return this.stop();
    [this.isPlaying, this.playButton.textContent] = [true, "Pause"];
    const { frames } = this;
    // Where frames were left out, each shot stays for as long as they would have.
    const covered = (frames.at(-1)?.index ?? 0) - (frames[0]?.index ?? 0);
    const rate =
      (FRAMES_PER_SECOND * (frames.length - 1)) / Math.max(covered, frames.length - 1, 1);
    let [position, then] = [this.index, performance.now()];
    const tick = () => {
      const now = performance.now();
      position =
        (position + (Math.min(now - then, 100) / 1000) * rate * this.speed) % frames.length;
      then = now;
      if (Math.floor(position) !== this.index) this.chooseShot(Math.floor(position));
      this.request = requestAnimationFrame(tick);
    };
    tick();
  }

  controls() {
    const slow = toggle("¼ speed", false, (on) => (this.speed = on ? 0.25 : 1));
    return (
      this.frames.length > 1 &&
      h("div", "player", this.playButton, this.scrubber, this.status, slow)
    );
  }
}

/** @param {Player} player @param {Stage} stage @param {string[]} layers */
function worldView(player, stage, layers) {
  const { canvas, repaint } = surface(
    { tabindex: 0, role: "application", "aria-label": "The scene" },
    (pen, width, height) => stage.paint(pen, width, height, player.index),
  );
  const status = h("p", { class: "status following", "aria-live": "polite" });
  function update() {
    const shot = stage.shots[player.index];
    const layer = layers[shot.layers[markOf(shot, stage.followed)]];
    const where = layer === undefined ? "which is not in this frame" : `now in “${layer}”`;
    status.textContent = stage.followed === null ? "" : `Following one, ${where}`;
    repaint();
  }
  /** @template {unknown[]} T @param {(...values: T) => unknown} change @returns {(...values: T) => void} */
  const repainting =
    (change) =>
    (...values) => {
      change(...values);
      update();
    };
  const zoom = repainting((/** @type {number} */ factor) => {
    const { radius } = stage.bounds;
    stage.camera.distance = clamp(stage.camera.distance * factor, radius / 1e4, radius * 100);
  });
  const move = repainting(
    (/** @type {number} */ dx, /** @type {number} */ dy, /** @type {boolean} */ slides) => {
      if (!slides) return stage.camera.orbit(-dx / 150, dy / 150);
      stage.followed = null;
      stage.camera.slide(dx, dy);
    },
  );
  const reset = repainting(() => stage.reset());
  const follow = repainting(() =>
    stage.follow(
      player.index,
      stage.markAt(player.index, canvas.clientWidth / 2, canvas.clientHeight / 2, Infinity),
    ),
  );
  onZoom(canvas, (factor) => zoom(factor));
  onPointer(canvas, {
    drag: (dx, dy, event) => move(dx, dy, event.shiftKey),
    click: repainting((x, y) =>
      stage.follow(player.index, stage.markAt(player.index, x, y, CLICK_REACH)),
    ),
    hover(event) {
      const mark = stage.markAt(player.index, event.offsetX, event.offsetY, CLICK_REACH);
      showTip(event, mark !== undefined && layers[stage.shots[player.index].layers[mark]]);
    },
  });
  onKeys(canvas, {
    arrowleft: (event) => move(20, 0, event.shiftKey),
    arrowright: (event) => move(-20, 0, event.shiftKey),
    arrowup: (event) => move(0, 20, event.shiftKey),
    arrowdown: (event) => move(0, -20, event.shiftKey),
    w: () => zoom(0.8),
    "+": () => zoom(0.8),
    "=": () => zoom(0.8),
    s: () => zoom(1.25),
    "-": () => zoom(1.25),
    f: follow,
    0: reset,
    " ": () => player.playButton.click(),
    ",": () => player.scrub(player.index - 1),
    ".": () => player.scrub(player.index + 1),
  });
  const switches = layers.map((name, layer) => {
    const [number, key, rgb] = [h("b"), swatch(seriesColor(layer)), stage.ownColor(layer)];
    if (rgb) key.style.background = `rgb(${rgb.join()})`;
    player.views.push(
      (index) => (number.textContent = `× ${whole(stage.shots[index].counts[layer] ?? 0)}`),
    );
    return toggle(
      h("span", "", key, `${name} `, number),
      true,
      repainting((on) => (on ? stage.hidden.delete(layer) : stage.hidden.add(layer))),
    );
  });
  player.views.push(update);
  return {
    element: h("div", "world", canvas, h("div", "layers", ...switches), status),
    tools: [button("Follow one", follow), button("Reset the view", reset)],
  };
}

/** @param {Player} player @param {import("./film.js").Shot[]} shots */
function picturesView(player, shots) {
  const element = h("div", "pictures");
  player.views.push((index) =>
    fill(
      element,
      ...shots[index].pictures.map(({ name, pixels }) => {
        const canvas = h("canvas", {
          width: pixels.width,
          height: pixels.height,
          role: "img",
          "aria-label": name,
        });
        canvas.getContext("2d")?.putImageData(pixels, 0, 0);
        return h("figure", "", canvas, h("figcaption", "muted", name));
      }),
    ),
  );
  return element;
}

/** @param {Player} player @param {{name: string, values: (number | null)[]}} counter */
function counterView(player, { name, values }) {
  const known = values.filter((value) => value !== null);
  const [low, high] = [Math.min(0, ...known), Math.max(...known)];
  const { canvas, repaint } = surface({ "aria-hidden": "true" }, (pen, width, height) => {
    const step = (width - 2) / Math.max(values.length - 1, 1);
    values.forEach((value, index) => {
      if (value !== null)
        pen.lineTo(
          1 + index * step,
          height - 2 - ((value - low) / (high - low || 1)) * (height - 4),
        );
    });
    [pen.strokeStyle, pen.lineWidth] = [color("issue"), 1.5];
    pen.stroke();
    box(pen, "muted", player.index * step, 0, 1, height);
  });
  const number = h("b");
  player.views.push(repaint, (index) => {
    const value = values[index];
    number.textContent = value === null ? "–" : threeDigits(value);
  });
  return h("div", "counter", h("span", "", `${name} `, number), values.length > 1 && canvas);
}

export function sceneSection() {
  if (!run.scene) return null;
  const { layers, meshes, counters, frames } = run.scene;
  const [player, shots] = [new Player(frames), readShots(run.scene.shots)];
  const hasWorld = layers.length + meshes.length > 0;
  const world = hasWorld
    ? worldView(
        player,
        new Stage(
          shots,
          meshes.map((mesh) => readMesh(mesh.data)),
        ),
        layers,
      )
    : null;
  return section(
    "scene",
    "Scene",
    world?.tools ?? [],
    world?.element,
    shots.some((shot) => shot.pictures.length > 0) && picturesView(player, shots),
    player.controls(),
    counters.length > 0 &&
      h("div", "counters", ...counters.map((counter) => counterView(player, counter))),
    world &&
      keyHelp(
        "`Space` plays · `,` `.` step · drag or arrows turn, with `Shift` slide · `W` `S` zoom · click or `F` follows a thing · `0` resets",
      ),
  );
}
