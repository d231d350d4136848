// Paints a shot: the ground, then trails, then marks from far to near.
import { Camera, STRAY, along } from "./camera.js";
import { best, quantile } from "./data.js";
import { FIELD, markOf, ownColor, thingOf, vectorOf } from "./film.js";
import { roundUp } from "./format.js";
import { distanceToMark } from "./picking.js";
import { brightness, paintMark, shade, tracePath } from "./shapes.js";
import { color, seriesColor } from "./theme.js";

/** @typedef {import("./film.js").Vector} Vector */

/** In shots. */
const TRAIL = 30;

/** @param {string} name */
const rgbOf = (name) => (color(name).match(/[\d.]+/g) ?? []).map(Number);

/**
 * The box that holds nearly all marks, so that a stray one does not shrink the rest to a dot.
 * @param {import("./film.js").Shot[]} shots @param {import("./film.js").Mesh[]} meshes
 */
function boundsOf(shots, meshes) {
  const step = Math.ceil(shots.length / 12);
  const sample = shots.filter((_, index) => (shots.length - 1 - index) % step === 0);
  const marks = sample.flatMap((shot) => Array.from(shot.layers, (_, mark) => ({ shot, mark })));
  const points =
    marks.length > 0
      ? marks.map(({ shot, mark }) => vectorOf(shot, mark))
      : meshes.flatMap((mesh) => mesh.vertices);
  const [low, high] = [STRAY, 1 - STRAY].map((share) =>
    [0, 1, 2].map((axis) =>
      quantile(
        points.map((point) => point[axis]),
        share,
      ),
    ),
  );
  const markSize = quantile(
    marks.map(({ shot, mark }) => Math.max(...vectorOf(shot, mark, FIELD.size))),
    0.5,
  );
  const centre = /** @type {Vector} */ (low.map((value, axis) => (value + high[axis]) / 2));
  const radius = Math.hypot(...low.map((value, axis) => high[axis] - value)) / 2 + markSize || 1;
  // Things that are near the plane y = 0 are taken to stand on it.
  // A few marks fill the view with their bodies, and a crowd with its spread.
  /** @type {Vector[]} */
  const sides =
    points.length < 500
      ? [
          [1, 1, 1],
          [-1, -1, -1],
          [1, 0, -1],
          [-1, 0, 1],
        ]
      : [[0, 0, 0]];
  const outline = points.flatMap((point) => sides.map((side) => along(point, side, markSize)));
  return { centre, radius, outline, floor: low[1] > 0 && low[1] < radius ? 0 : low[1] };
}

export class Stage {
  /** The layers that are switched off. @type {Set<number>} */
  hidden = new Set();
  /** The thing that the camera follows. @type {number | null} */
  followed = null;
  /** Framing has to wait for the size of the view. */
  isFramed = false;
  /** The marks on the screen, from far to near. @type {{mark: number, point: Vector}[]} */
  visible = [];
  /** The ground as it was last painted, which is kept while the camera rests. */
  backdrop = { canvas: document.createElement("canvas"), key: "" };

  /** @param {import("./film.js").Shot[]} shots @param {import("./film.js").Mesh[]} meshes */
  constructor(shots, meshes) {
    this.shots = shots;
    this.meshes = meshes;
    this.bounds = boundsOf(shots, meshes);
    this.camera = new Camera(this.bounds.centre, this.bounds.radius);
  }

  reset() {
    [this.followed, this.isFramed] = [null, false];
    this.camera = new Camera(this.bounds.centre, this.bounds.radius);
  }

  /** The colour that a layer's marks last had, if they have their own. @param {number} layer */
  ownColor(layer) {
    const shot = this.shots.findLast((it) => it.layers.includes(layer));
    return (
      shot && ownColor(shot, (shot.layers.indexOf(layer) + shot.layers.lastIndexOf(layer)) >> 1)
    );
  }

  /**
   * The mark at a point on the screen, or else the nearest.
   * @param {number} index The shot on show. @param {number} x @param {number} y @param {number} reach In pixels.
   */
  markAt(index, x, y, reach) {
    const shot = this.shots[index];
    const near = this.visible.filter(({ mark, point }) => {
      const size = Math.hypot(...vectorOf(shot, mark, FIELD.size)) * point[2];
      return Math.hypot(point[0] - x, point[1] - y) <= reach + size;
    });
    const candidates = near.reverse().map(({ mark, point }) => ({
      mark,
      distance: distanceToMark(this.camera, shot, mark, point[2], x, y),
    }));
    const nearest = best(candidates, (it) => -it.distance);
    return nearest && nearest.distance <= reach ? nearest.mark : undefined;
  }

  /** Moves in on a mark and stays with it. @param {number} shot @param {number | undefined} mark */
  follow(shot, mark) {
    this.followed = mark === undefined ? null : thingOf(this.shots[shot], mark);
    if (mark === undefined) return;
    const size = Math.max(...vectorOf(this.shots[shot], mark, FIELD.size));
    this.camera.distance = Math.min(this.camera.distance, 20 * size || Infinity);
  }

  /** @param {import("./theme.js").Pen} pen @param {number} width @param {number} height @param {number} index */
  paint(pen, width, height, index) {
    const [{ camera, followed }, shot] = [this, this.shots[index]];
    [camera.width, camera.height] = [width, height];
    if (!this.isFramed && this.bounds.outline.length > 0) camera.frame(this.bounds.outline);
    this.isFramed = true;
    const star = followed === null ? -1 : markOf(shot, followed);
    if (star >= 0) camera.target = vectorOf(shot, star);
    this.paintBackdrop(pen);

    const marks = Array.from(shot.layers, (_, mark) => ({
      mark,
      point: camera.project(vectorOf(shot, mark)),
    }));
    const nearest = star >= 0 ? 1.4 * marks[star].point[2] : Infinity;
    this.visible = marks
      .filter(({ mark, point: [x, y, scale] }) => {
        const reach = scale * Math.max(...vectorOf(shot, mark, FIELD.size)) + 8;
        const isInside =
          Math.abs(x - width / 2) < width / 2 + reach &&
          Math.abs(y - height / 2) < height / 2 + reach;
        // What is much nearer than the thing that is followed would hide it.
        return scale > 0 && scale < nearest && isInside && !this.hidden.has(shot.layers[mark]);
      })
      .sort((a, b) => a.point[2] - b.point[2]);

    const layerColors = shot.counts.map((_, layer) => rgbOf(seriesColor(layer)));
    /** @param {number} mark */
    const rgb = (mark) => ownColor(shot, mark) ?? layerColors[shot.layers[mark]];
    pen.lineCap = pen.lineJoin = "round";
    for (const { mark } of this.visible) {
      if (shot.marks[mark * FIELD.count + FIELD.style] & 1 || mark === star)
        this.paintTrail(pen, index, mark, rgb(mark));
    }
    for (const { mark, point } of this.visible)
      paintMark(pen, camera, shot, mark, rgb(mark), point[2]);
    if (star >= 0) {
      const [x, y, scale] = marks[star].point;
      [pen.globalAlpha, pen.lineWidth, pen.strokeStyle] = [0.8, 1.5, color("text")];
      pen.beginPath();
      pen.arc(
        x,
        y,
        6 + 0.7 * scale * Math.max(...vectorOf(shot, star, FIELD.size)),
        0,
        2 * Math.PI,
      );
      pen.stroke();
    }
  }

  /** @param {import("./theme.js").Pen} pen @param {number} index @param {number} mark @param {number[]} rgb */
  paintTrail(pen, index, mark, rgb) {
    const points = [];
    for (let age = 0; age <= TRAIL && mark >= 0; mark = this.shots[index - age++].earlier[mark]) {
      if (age % 3 === 0) points.push(this.camera.project(vectorOf(this.shots[index - age], mark)));
    }
    [pen.globalAlpha, pen.lineWidth, pen.strokeStyle] = [0.35, 1, shade(rgb, 1)];
    tracePath(pen, points);
    pen.stroke();
  }

  /** @param {import("./theme.js").Pen} pen */
  paintBackdrop(pen) {
    const { camera, backdrop } = this;
    const key = JSON.stringify([camera, color("ground"), pen.canvas.width]);
    if (key !== backdrop.key) {
      [backdrop.key, backdrop.canvas.width, backdrop.canvas.height] = [
        key,
        pen.canvas.width,
        pen.canvas.height,
      ];
      const own = /** @type {import("./theme.js").Pen} */ (backdrop.canvas.getContext("2d"));
      own.setTransform(pen.getTransform());
      if (this.meshes.length > 0) this.paintMeshes(own);
      else this.paintGrid(own);
    }
    pen.drawImage(backdrop.canvas, 0, 0, camera.width, camera.height);
  }

  /** @param {import("./theme.js").Pen} pen */
  paintMeshes(pen) {
    const faces = this.meshes.flatMap(({ vertices, triangles }) => {
      const projected = vertices.map((vertex) => this.camera.project(vertex));
      return triangles.map((face) => ({
        points: face.map((i) => projected[i]),
        light: brightness(face.map((i) => vertices[i])),
      }));
    });
    faces.sort((a, b) => a.points[0][2] - b.points[0][2]);
    const ground = rgbOf("ground");
    pen.lineJoin = "bevel";
    for (const { points, light } of faces) {
      // The outline closes the seams between faces.
      pen.strokeStyle = pen.fillStyle = shade(ground, light);
      tracePath(pen, points);
      pen.closePath();
      pen.fill();
      pen.stroke();
    }
  }

  /** @param {import("./theme.js").Pen} pen */
  paintGrid(pen) {
    const { centre, radius, floor } = this.bounds;
    const step = roundUp(radius / 12);
    const cells = Math.ceil((0.85 * radius) / step);
    /** @param {number} i @param {number} j */
    const corner = (i, j) =>
      this.camera.project([
        (Math.round(centre[0] / step) + i) * step,
        floor,
        (Math.round(centre[2] / step) + j) * step,
      ]);
    pen.strokeStyle = color("grid");
    for (let i = -cells; i <= cells; i++) {
      for (let j = -cells; j < cells; j++) {
        for (const ends of [
          [corner(i, j), corner(i, j + 1)],
          [corner(j, i), corner(j + 1, i)],
        ]) {
          tracePath(pen, ends);
          pen.stroke();
        }
      }
    }
  }
}
