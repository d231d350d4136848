// Runs Perfetto's trace processor, which is built for a browser's worker, under Node: RPC requests come
// on standard input, and the replies go to standard output.
// Usage: node pipe.mjs FOLDER, where FOLDER has engine_bundle.js and the .wasm files.
import { readFileSync } from "node:fs";
import { basename, join } from "node:path";
import process from "node:process";
import { buffer } from "node:stream/consumers";
import { setImmediate } from "node:timers/promises";
import { runInThisContext } from "node:vm";

/** @typedef {{ postMessage(bytes: Uint8Array): void, onmessage?: (event: { data: Uint8Array }) => void }} Port */

const folder = process.argv[2];

/** Enough of the synchronous request with which a worker fetches its WebAssembly. */
class FileRequest {
  /** @type {Uint8Array | undefined} */
  response;
  /** @param {string} _method @param {string} url */
  open(_method, url) {
    this.response = readFileSync(join(folder, basename(url)));
  }
  send() {}
}

/** @type {{ location: { href: string }, onmessage?: (event: { data: Port }) => void }} */
const self = { location: { href: "http://localhost/engine_bundle.js" } };
Object.assign(globalThis, { self, WorkerGlobalScope: Object, XMLHttpRequest: FileRequest });
// The engine refuses to start where it sees Node's `process`.
runInThisContext(`(process => {${readFileSync(join(folder, "engine_bundle.js"), "utf8")}\n})()`);
await setImmediate();

/** @type {Port} */
const port = { postMessage: (bytes) => void process.stdout.write(bytes) };
self.onmessage?.({ data: port });
port.onmessage?.({ data: new Uint8Array(await buffer(process.stdin)) });
