// A camera that orbits a point. Y is up.
import { clamp, quantile } from "./data.js";

/** @typedef {import("./film.js").Vector} Vector */

/** @param {Vector} a @param {Vector} b */
export const dot = (a, b) => a[0] * b[0] + a[1] * b[1] + a[2] * b[2];

/** @param {Vector} a @param {Vector} b @returns {Vector} */
export const cross = (a, b) => [
  a[1] * b[2] - a[2] * b[1],
  a[2] * b[0] - a[0] * b[2],
  a[0] * b[1] - a[1] * b[0],
];

/** `a` and so many times `b`. @param {Vector} a @param {Vector} b @param {number} times @returns {Vector} */
export const along = (a, b, times) => [
  a[0] + b[0] * times,
  a[1] + b[1] * times,
  a[2] + b[2] * times,
];

/** The distance at which a thing as large as the view is high fills it, in such heights. */
const LENS = 1.6;
/** How much of the view a framed scene takes. */
const FILL = 0.86;
/** The share of points at each edge that may lie outside a frame. */
export const STRAY = 0.005;

export class Camera {
  yaw = 0.5;
  pitch = 0.55;
  width = 1;
  height = 1;
  /** Right, up and backwards. @type {Vector[]} */
  axes = [];

  /** @param {Vector} target @param {number} distance */
  constructor(target, distance) {
    this.target = target;
    this.distance = distance;
    this.orbit(0, 0);
  }

  /** @param {number} yaw @param {number} pitch */
  orbit(yaw, pitch) {
    this.yaw += yaw;
    this.pitch = clamp(this.pitch + pitch, 0, Math.PI / 2);
    const [sy, cy, sp, cp] = [
      Math.sin(this.yaw),
      Math.cos(this.yaw),
      Math.sin(this.pitch),
      Math.cos(this.pitch),
    ];
    this.axes = [
      [cy, 0, -sy],
      [-sy * sp, cp, -cy * sp],
      [sy * cp, sp, cy * cp],
    ];
  }

  /** Drags the world by so many pixels. @param {number} dx @param {number} dy */
  slide(dx, dy) {
    const perPixel = this.distance / (LENS * this.height);
    this.target = along(
      along(this.target, this.axes[0], -dx * perPixel),
      this.axes[1],
      dy * perPixel,
    );
  }

  /** Moves so that these points fill the view, but for a stray few. @param {Vector[]} points */
  frame(points) {
    const [right, up, back] = this.axes;
    // Centring changes the distance that is needed, and so on; it soon settles.
    for (let round = 0; round < 4; round++) {
      const needs = points.map((point) => {
        const offset = along(point, this.target, -1);
        const reach = Math.max(
          Math.abs(dot(offset, up)),
          (Math.abs(dot(offset, right)) * this.height) / this.width,
        );
        return dot(offset, back) + (2 * LENS * reach) / FILL;
      });
      this.distance = Math.max(quantile(needs, 1 - STRAY), this.distance / 4);
      const projected = points.map((point) => this.project(point));
      const [x, y] = [0, 1].map((axis) => {
        const values = projected.map((point) => point[axis]);
        return (quantile(values, STRAY) + quantile(values, 1 - STRAY)) / 2;
      });
      this.slide(this.width / 2 - x, this.height / 2 - y);
    }
  }

  /**
   * A point on the screen, with the pixels that a unit of length takes there. Those are 0 if it is
   * behind the camera.
   * @param {Vector} point @returns {Vector}
   */
  project(point) {
    const offset = along(point, this.target, -1);
    const depth = this.distance - dot(offset, this.axes[2]);
    const scale = depth > this.distance / 50 ? (LENS * this.height) / depth : 0;
    return [
      this.width / 2 + dot(offset, this.axes[0]) * scale,
      this.height / 2 - dot(offset, this.axes[1]) * scale,
      scale,
    ];
  }
}
