// Reads what `src/packed.rs` writes.

const floatBits = new Int32Array(1);
const floatValue = new Float32Array(floatBits.buffer);

/** The float that Rust's `ordinal` gave this integer for. @param {number} ordinal */
export function fromOrdinal(ordinal) {
  floatBits[0] = Math.abs(ordinal) << 6;
  return ordinal < 0 ? -floatValue[0] : floatValue[0];
}

export class Packed {
  /** @param {string} base64 */
  constructor(base64) {
    const text = atob(base64);
    this.data = new Uint8Array(text.length);
    for (let i = 0; i < text.length; i++) this.data[i] = text.charCodeAt(i);
    this.at = 0;
  }

  get done() {
    return this.at >= this.data.length;
  }

  number() {
    // Cycles outgrow the 32 bits of a shift.
    for (let value = 0, scale = 1; ; scale *= 128) {
      const byte = this.data[this.at++];
      value += (byte & 127) * scale;
      if (!(byte & 128)) return value;
    }
  }

  signed() {
    const value = this.number();
    return value % 2 ? -(value + 1) / 2 : value / 2;
  }

  /** @param {number} length */
  bytes(length) {
    return this.data.subarray(this.at, (this.at += length));
  }

  /** One of the `known` texts, or a new one that joins them. @param {string[]} known */
  sharedText(known) {
    return (known[this.number()] ??= this.text());
  }

  text() {
    return new TextDecoder().decode(this.bytes(this.number()));
  }
}
