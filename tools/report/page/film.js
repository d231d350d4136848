// Reads the scenes that `src/scene/film.rs` writes.
import { Packed, fromOrdinal } from "./packed.js";

/** Where a mark's fields lie among its `FIELD.count` numbers. */
export const FIELD = {
  position: 0,
  rotation: 3,
  size: 7,
  color: 10,
  opacity: 11,
  style: 12,
  thing: 13,
  count: 14,
};

/**
 * @typedef {[number, number, number]} Vector
 * @typedef {{name: string, pixels: ImageData}} Picture
 * @typedef {{vertices: Vector[], triangles: number[][]}} Mesh
 *
 * @typedef {object} Shot
 * @property {Float32Array} marks Their fields. Rotations are not yet of length 1.
 * @property {Uint8Array} layers Each mark's layer.
 * @property {Int32Array} earlier Each mark's place in the shot before, or -1.
 * @property {number[]} counts How many things each layer was given.
 * @property {Picture[]} pictures
 */

/** @param {Packed} packed @param {Picture | undefined} before @returns {Picture} */
function readPicture(packed, before) {
  const channels = packed.number();
  if (channels === 0 && before) return before;
  const [name, pixels] = [packed.text(), new ImageData(packed.number(), packed.number())];
  const bytes = packed.bytes(pixels.width * pixels.height * channels);
  const { data } = pixels;
  for (let i = 0; i < data.length; i++)
    data[i] = i % 4 === 3 ? 255 : bytes[(i >> 2) * channels + ((i % 4) % channels)];
  return { name, pixels };
}

/** @param {number} value @param {number} index */
function fieldValue(value, index) {
  const field = index % FIELD.count;
  return field < FIELD.rotation || (field >= FIELD.size && field < FIELD.color)
    ? fromOrdinal(value)
    : value;
}

/** @param {string} base64 */
export function readShots(base64) {
  const packed = new Packed(base64);
  /** @type {Shot[]} */
  const shots = [];
  const last = new Int32Array(FIELD.count);
  /** @type {number[]} */
  let before = [];
  while (!packed.done) {
    const [fields, layers, earlier, counts] = /** @type {number[][]} */ ([[], [], [], []]);
    let expected = 0;
    for (let layer = 0, total = packed.number(); layer < total; layer++) {
      counts.push(packed.number());
      for (let left = packed.number(); left > 0; left--) {
        const mask = packed.number();
        const place = mask & 1 ? expected + packed.signed() : -1;
        if (place >= 0) expected = place + 1;
        for (let field = 0; field < FIELD.count; field++) {
          if (place >= 0) last[field] = before[place * FIELD.count + field];
          if (mask & (2 << field)) last[field] += packed.signed();
          fields.push(last[field]);
        }
        layers.push(layer);
        earlier.push(place);
      }
    }
    before = fields;
    const marks = new Float32Array(fields.length);
    for (let i = 0; i < fields.length; i++) marks[i] = fieldValue(fields[i], i);
    const pictures = Array.from({ length: packed.number() }, (_, i) =>
      readPicture(packed, shots.at(-1)?.pictures[i]),
    );
    shots.push({
      marks,
      layers: Uint8Array.from(layers),
      earlier: Int32Array.from(earlier),
      counts,
      pictures,
    });
  }
  return shots;
}

/** @param {string} base64 @returns {Mesh} */
export function readMesh(base64) {
  const packed = new Packed(base64);
  const coordinate = () => fromOrdinal(packed.signed());
  const vertices = Array.from(
    { length: packed.number() },
    () => /** @type {Vector} */ ([coordinate(), coordinate(), coordinate()]),
  );
  const triangles = [];
  while (!packed.done) triangles.push([packed.number(), packed.number(), packed.number()]);
  return { vertices, triangles };
}

/** Three of a mark's fields. @param {Shot} shot @param {number} mark @returns {Vector} */
export function vectorOf({ marks }, mark, field = FIELD.position) {
  const at = mark * FIELD.count + field;
  return [marks[at], marks[at + 1], marks[at + 2]];
}

/** A mark's red, green and blue, unless it has its layer's colour. @param {Shot} shot @param {number} mark */
export function ownColor({ marks }, mark) {
  const rgb = marks[mark * FIELD.count + FIELD.color];
  return rgb < 0 ? undefined : [rgb >> 16, (rgb >> 8) & 255, rgb & 255];
}

/** The number of the thing that a mark shows, which it has in all shots. @param {Shot} shot @param {number} mark */
export const thingOf = ({ marks }, mark) => marks[mark * FIELD.count + FIELD.thing];

/** A thing's first mark, or -1. @param {Shot} shot @param {number | null} thing */
export const markOf = (shot, thing) =>
  shot.layers.findIndex((_, mark) => thingOf(shot, mark) === thing);
