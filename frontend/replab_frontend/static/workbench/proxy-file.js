/** Reads frames' bytes out of a proxy: an mp4 with its index first, one H.264 track, and no B-frames. */

import { fetchBytes } from "./request.js";

const BLOCK = 2 ** 20;
const KEPT_BLOCKS = 96;
const CONTAINERS = ["moov", "trak", "mdia", "minf", "stbl"];
const AVC1_HEADER = 8 + 8 + 78; // from the start of stsd's body to the boxes inside its avc1 entry

export class ProxyFile {
  /** @type {Map<number, Promise<Uint8Array>>} */
  #blocks = new Map();
  #url;
  /** @type {number[]} */ #offsets = [];
  /** @type {number[]} */ #sizes = [];
  /** @type {number[]} */ #keyFrames = [];
  /** @type {VideoDecoderConfig} */ config = { codec: "" };

  /** @param {string} url */
  constructor(url) {
    this.#url = url;
  }

  async readIndex() {
    const head = viewOf(await this.#bytes(0, 4096));
    const start = head.getUint32(0); // the index follows the ftyp box
    const boxes = findBoxes(viewOf(await this.#bytes(start, start + head.getUint32(start))));
    const description = findBoxes(inside(boxes.stsd, AVC1_HEADER)).avcC;
    const profile = (description.getUint32(0) & 0xffffff).toString(16).padStart(6, "0");
    this.config = { codec: `avc1.${profile}`, description };
    const [sharedSize, count] = words(boxes.stsz, 4, 2);
    this.#sizes = sharedSize ? Array(count).fill(sharedSize) : words(boxes.stsz, 12, count);
    this.#keyFrames = boxes.stss ? table(boxes.stss, 1).map((number) => number - 1) : [...this.#sizes.keys()];
    this.#offsets = sampleOffsets(boxes, this.#sizes);
    return count;
  }

  /** The first and last frame that decode together with this one. @param {number} frame */
  groupOf(frame) {
    const place = this.#keyFrames.findLastIndex((key) => key <= frame);
    return [this.#keyFrames[place], (this.#keyFrames[place + 1] ?? this.#sizes.length) - 1];
  }

  /** @param {number} first @param {number} last */
  async samples(first, last) {
    const [start, end] = [this.#offsets[first], this.#offsets[last] + this.#sizes[last]];
    const bytes = await this.#bytes(start, end);
    const fileEnd = this.#offsets[this.#offsets.length - 1];
    for (const ahead of [end + BLOCK / 2, start - BLOCK / 2]) {
      if (ahead > 0 && ahead < fileEnd) this.#block(Math.floor(ahead / BLOCK));
    }
    return this.#offsets
      .slice(first, last + 1)
      .map((offset, place) => bytes.subarray(offset - start, offset - start + this.#sizes[first + place]));
  }

  /** @param {number} start @param {number} end */
  async #bytes(start, end) {
    const joined = new Uint8Array(end - start);
    for (let number = Math.floor(start / BLOCK); number * BLOCK < end; number++) {
      const from = Math.max(start, number * BLOCK);
      const block = await this.#block(number);
      joined.set(block.subarray(from - number * BLOCK, end - number * BLOCK), from - start);
    }
    return joined;
  }

  /** @param {number} number */
  #block(number) {
    let block = this.#blocks.get(number);
    if (!block) {
      const range = `bytes=${number * BLOCK}-${(number + 1) * BLOCK - 1}`;
      block = fetchBytes(this.#url, { Range: range }).then((buffer) => new Uint8Array(buffer));
      block.catch(() => this.#blocks.delete(number));
    }
    this.#blocks.delete(number);
    this.#blocks.set(number, block);
    const [oldest] = this.#blocks.keys();
    if (this.#blocks.size > KEPT_BLOCKS) this.#blocks.delete(oldest);
    return block;
  }
}

/** @param {Uint8Array} bytes */
function viewOf(bytes) {
  return new DataView(bytes.buffer, bytes.byteOffset, bytes.byteLength);
}

/** @param {DataView} box @param {number} start @param {number} end */
function inside(box, start, end = box.byteLength) {
  return new DataView(box.buffer, box.byteOffset + start, end - start);
}

/** Each box's body, by its name. @param {DataView} view @returns {Record<string, DataView>} */
function findBoxes(view) {
  /** @type {Record<string, DataView>} */
  const found = {};
  for (let at = 0; at + 8 <= view.byteLength; at += view.getUint32(at)) {
    const name = String.fromCharCode(...[4, 5, 6, 7].map((place) => view.getUint8(at + place)));
    const body = inside(view, at + 8, at + view.getUint32(at));
    Object.assign(found, CONTAINERS.includes(name) ? findBoxes(body) : { [name]: body });
  }
  return found;
}

/** @param {DataView} box @param {number} start @param {number} count */
function words(box, start, count) {
  return Array.from({ length: count }, (_, place) => box.getUint32(start + 4 * place));
}

/** @param {DataView} box @param {number} width words in a row */
function table(box, width) {
  return words(box, 8, box.getUint32(4) * width);
}

/** @param {Record<string, DataView>} boxes @param {number[]} sizes */
function sampleOffsets(boxes, sizes) {
  const runs = table(boxes.stsc, 3); // first chunk, samples in each chunk, description
  /** @type {number[]} */
  const offsets = [];
  let run = 0;
  for (let [chunk, offset] of table(boxes.stco, 1).entries()) {
    if (runs[run + 3] === chunk + 1) run += 3;
    for (let left = runs[run + 1]; left > 0; left--) {
      offsets.push(offset);
      offset += sizes[offsets.length - 1];
    }
  }
  return offsets;
}
