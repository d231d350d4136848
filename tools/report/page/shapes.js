// Paints one mark, or one lit face.
import { along, cross, dot } from "./camera.js";
import { FIELD, vectorOf } from "./film.js";

/**
 * @typedef {import("./film.js").Vector} Vector
 * @typedef {import("./theme.js").Pen} Pen
 * @typedef {import("./camera.js").Camera} Camera
 * @typedef {{shape: number, centre: Vector, axes: Vector[], size: Vector}} Body
 * @typedef {Body & {rgb: number[]}} PaintedBody
 * @typedef {{paths: Vector[][], isFilled: boolean, radius: number}} Outline A shape is all that lies
 *   within `radius` of its paths.
 */

/** Far things are enlarged to this many pixels, so that none vanishes. */
const SMALLEST = 4;
/** @type {Vector} */
const LIGHT = [0.45, 0.8, 0.4];

const CUBE = {
  corners: [0, 1, 2, 3, 4, 5, 6, 7].map((i) => [
    (i & 1) - 0.5,
    ((i >> 1) & 1) - 0.5,
    (i >> 2) - 0.5,
  ]),
  faces: [
    [0, 4, 6, 2],
    [1, 3, 7, 5],
    [0, 1, 5, 4],
    [2, 6, 7, 3],
    [0, 2, 3, 1],
    [4, 5, 7, 6],
  ],
};
const DART = {
  corners: [
    [0, 0, 0.5],
    [-0.38, 0, -0.5],
    [0.38, 0, -0.5],
    [0, 0.04, -0.3],
    [0, 0.26, -0.48],
    [0, 0.02, 0],
  ],
  faces: [
    [0, 1, 3],
    [0, 3, 2],
    [5, 3, 4],
  ],
};

/** @param {number[]} rgb @param {number} light 1 leaves it as it is. */
export const shade = (rgb, light) =>
  `rgb(${(rgb[0] * light) | 0},${(rgb[1] * light) | 0},${(rgb[2] * light) | 0})`;

/** How bright a face is, from either side. @param {Vector[]} corners */
export function brightness([a, b, c]) {
  const normal = cross(along(b, a, -1), along(c, a, -1));
  return 0.55 + (0.55 * Math.abs(dot(normal, LIGHT))) / (Math.hypot(...normal) || 1);
}

/** Starts a path through points on the screen, unless one is behind the camera. @param {Pen} pen @param {Vector[]} points */
export function tracePath(pen, points) {
  pen.beginPath();
  if (points.every((point) => point[2] > 0)) for (const [x, y] of points) pen.lineTo(x, y);
}

/** @param {Body} body @param {number[]} local From -0.5 to 0.5 on each of its axes. */
const pointOf = ({ centre, axes, size }, local) =>
  along(
    along(along(centre, axes[0], local[0] * size[0]), axes[1], local[1] * size[1]),
    axes[2],
    local[2] * size[2],
  );

/** @param {Pen} pen @param {Camera} camera @param {PaintedBody} body @param {typeof CUBE} model */
function paintModel(pen, camera, body, model) {
  const corners = model.corners.map((corner) => pointOf(body, corner));
  const points = corners.map((corner) => camera.project(corner));
  for (const face of model.faces) {
    const [a, b, c] = face.map((i) => points[i]);
    if (model === CUBE && (b[0] - a[0]) * (c[1] - a[1]) > (b[1] - a[1]) * (c[0] - a[0])) continue;
    pen.fillStyle = shade(body.rgb, brightness(face.map((i) => corners[i])));
    tracePath(
      pen,
      face.map((i) => points[i]),
    );
    pen.fill();
  }
}

/** @param {Pen} pen @param {Camera} camera @param {PaintedBody} body */
function paintBall(pen, camera, { centre, size, rgb }) {
  const [x, y, scale] = camera.project(centre);
  const radius = (size[0] * scale) / 2;
  pen.fillStyle = shade(rgb, 1);
  if (radius > 3) {
    pen.fillStyle = pen.createRadialGradient(x + radius / 3, y - radius / 3, 0, x, y, radius);
    pen.fillStyle.addColorStop(0, shade(rgb, 1.25));
    pen.fillStyle.addColorStop(1, shade(rgb, 0.75));
  }
  pen.beginPath();
  pen.arc(x, y, radius, 0, 2 * Math.PI);
  pen.fill();
}

const ROD_ENDS = [-0.5, 0.5].map((z) => [0, 0, z]);

/** @param {Pen} pen @param {Camera} camera @param {PaintedBody} body */
function paintRod(pen, camera, body) {
  const ends = ROD_ENDS.map((local) => camera.project(pointOf(body, local)));
  const thickness = Math.max(1, (body.size[0] * (ends[0][2] + ends[1][2])) / 2);
  tracePath(pen, ends);
  for (const [share, light] of thickness > 4
    ? [
        [1, 0.75],
        [0.6, 1.05],
      ]
    : [[1, 1]]) {
    [pen.lineWidth, pen.strokeStyle] = [thickness * share, shade(body.rgb, light)];
    pen.stroke();
  }
}

const CIRCLE = Array.from({ length: 33 }, (_, i) => [
  Math.cos((i * Math.PI) / 16) / 2,
  0,
  Math.sin((i * Math.PI) / 16) / 2,
]);

/** @param {Pen} pen @param {Camera} camera @param {PaintedBody} body */
function paintRing(pen, camera, body) {
  tracePath(
    pen,
    CIRCLE.map((local) => camera.project(pointOf(body, local))),
  );
  [pen.lineWidth, pen.strokeStyle] = [1.25, shade(body.rgb, 1)];
  pen.stroke();
}

/** @param {typeof CUBE} model @returns {Shape} */
const modelShape = (model) => ({
  paint: (pen, camera, body) => paintModel(pen, camera, body, model),
  paths: model.faces.map((face) => face.map((corner) => model.corners[corner])),
  isFilled: true,
});

/**
 * @typedef {object} Shape
 * @property {(pen: Pen, camera: Camera, body: PaintedBody) => void} paint
 * @property {number[][][]} paths In its own axes.
 * @property {boolean} [isFilled]
 * @property {boolean} [isRound] Whether it reaches half its width beyond its paths.
 */

/** In the order of Rust's `Shape`. @type {Shape[]} */
const SHAPES = [
  { paint: paintBall, paths: [[[0, 0, 0]]], isRound: true },
  modelShape(CUBE),
  modelShape(DART),
  { paint: paintRod, paths: [ROD_ENDS], isRound: true },
  { paint: paintRing, paths: [CIRCLE] },
];

/** @param {Body} body @returns {Outline} */
export function outlineOf(body) {
  const { paths, isFilled = false, isRound } = SHAPES[body.shape];
  return {
    paths: paths.map((path) => path.map((local) => pointOf(body, local))),
    isFilled,
    radius: isRound ? body.size[0] / 2 : 0,
  };
}

/** The axes that a quaternion of any length turns X, Y and Z to. @param {Float32Array} quaternion @returns {Vector[]} */
function axesOf([x, y, z, w]) {
  const s = 2 / (x * x + y * y + z * z + w * w || 1);
  return [
    [1 - s * (y * y + z * z), s * (x * y + z * w), s * (x * z - y * w)],
    [s * (x * y - z * w), 1 - s * (x * x + z * z), s * (y * z + x * w)],
    [s * (x * z + y * w), s * (y * z - x * w), 1 - s * (x * x + y * y)],
  ];
}

/**
 * @param {import("./film.js").Shot} shot @param {number} mark
 * @param {number} scale The pixels of a unit of length where it is. @returns {Body}
 */
export function bodyOf(shot, mark, scale) {
  const fields = shot.marks.subarray(mark * FIELD.count);
  const [given, least] = [vectorOf(shot, mark, FIELD.size), SMALLEST / scale];
  const largest = Math.max(...given);
  const size = /** @type {Vector} */ (
    given.map((side) => (largest >= least ? side : largest ? (side / largest) * least : least))
  );
  return {
    shape: fields[FIELD.style] >> 1,
    centre: vectorOf(shot, mark),
    axes: axesOf(fields.subarray(FIELD.rotation)),
    size,
  };
}

/**
 * @param {Pen} pen @param {Camera} camera @param {import("./film.js").Shot} shot @param {number} mark
 * @param {number[]} rgb @param {number} scale As for `bodyOf`.
 */
export function paintMark(pen, camera, shot, mark, rgb, scale) {
  const body = { ...bodyOf(shot, mark, scale), rgb };
  pen.globalAlpha = shot.marks[mark * FIELD.count + FIELD.opacity] / 100;
  SHAPES[body.shape].paint(pen, camera, body);
}
