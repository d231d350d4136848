// How far a point on the screen is from a mark as it is painted.
import { clamp } from "./data.js";
import { bodyOf, outlineOf } from "./shapes.js";

/** @typedef {import("./film.js").Vector} Vector */

/** @param {Vector} from @param {Vector} to @param {number} x @param {number} y */
function distanceToEdge(from, to, x, y) {
  const dx = to[0] - from[0];
  const dy = to[1] - from[1];
  const share = clamp(((x - from[0]) * dx + (y - from[1]) * dy) / (dx * dx + dy * dy || 1), 0, 1);
  return Math.hypot(from[0] + share * dx - x, from[1] + share * dy - y);
}

/**
 * @param {Vector[]} corners Of a convex path. @param {boolean} isFilled
 * @param {number} x @param {number} y
 */
function distanceToPath(corners, isFilled, x, y) {
  const edges = corners.map((from, i) => [from, corners[(i + 1) % corners.length]]);
  const sides = edges.map(([a, b]) => (b[0] - a[0]) * (y - a[1]) - (b[1] - a[1]) * (x - a[0]));
  if (isFilled && (sides.every((side) => side > 0) || sides.every((side) => side < 0))) return 0;
  return Math.min(...edges.map(([from, to]) => distanceToEdge(from, to, x, y)));
}

/**
 * In pixels, and 0 within it.
 * @param {import("./camera.js").Camera} camera @param {import("./film.js").Shot} shot
 * @param {number} mark @param {number} scale As for `bodyOf`. @param {number} x @param {number} y
 */
export function distanceToMark(camera, shot, mark, scale, x, y) {
  const { paths, isFilled, radius } = outlineOf(bodyOf(shot, mark, scale));
  const distances = paths
    .map((path) => path.map((point) => camera.project(point)))
    .filter((path) => path.every((point) => point[2] > 0))
    .map((path) => distanceToPath(path, isFilled, x, y));
  return Math.max(Math.min(...distances) - radius * scale, 0);
}
