/** Reads frames' bytes out of a proxy: an mp4 with its index first, one H.264 track, and no B-frames. */

import { fetchBytes } from "./request.js";

const BLOCK = 2 ** 20;
const KEPT_BLOCKS = 96;
const CONTAINERS = ["moov", "trak", "mdia", "minf", "stbl"];
const BOX_HEADER = 8; // bytes: the box's size, and then its name in four letters
const AVC1_HEADER = 8 + 8 + 78; // from the start of stsd's body to the boxes inside its avc1 entry
const CHUNK_RUN_WORDS = 3; // in a row of stsc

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

  /** Gives the number of frames. */
  async readIndex() {
    const head = viewOf(await this.#bytes(0, 4096));
    const start = head.getUint32(0); // the index follows the ftyp box
    const boxes = findBoxes(viewOf(await this.#bytes(start, start + head.getUint32(start))));
    const description = findBoxes(inside(boxes.stsd, AVC1_HEADER)).avcC;
    // After a byte for the version, three give the profile, its constraints and the level.
    const profile = (description.getUint32(0) & 0xffffff).toString(16).padStart(6, "0");
    this.config = { codec: `avc1.${profile}`, description };
    this.#sizes = sampleSizes(boxes);
    this.#keyFrames = keyFrames(boxes, this.#sizes.length);
    this.#offsets = sampleOffsets(boxes, this.#sizes);
    return this.#sizes.length;
  }

  /** The first and last frame that decode together with this one. @param {number} frame */
  groupOf(frame) {
    const place = this.#keyFrames.findLastIndex((key) => key <= frame);
    const nextKey = this.#keyFrames[place + 1] ?? this.#sizes.length;
    return [this.#keyFrames[place], nextKey - 1];
  }

  /** @param {number} first @param {number} last */
  async samples(first, last) {
    const start = this.#offsets[first];
    const end = this.#offsets[last] + this.#sizes[last];
    const bytes = await this.#bytes(start, end);
    // A neighbouring block is fetched before a step in either direction can need it.
    const fileEnd = this.#offsets[this.#offsets.length - 1];
    for (const ahead of [end + BLOCK / 2, start - BLOCK / 2]) {
      if (ahead > 0 && ahead < fileEnd) this.#block(Math.floor(ahead / BLOCK));
    }
    return this.#offsets.slice(first, last + 1).map((offset, place) => {
      const from = offset - start;
      return bytes.subarray(from, from + this.#sizes[first + place]);
    });
  }

  /** @param {number} start @param {number} end */
  async #bytes(start, end) {
    const joined = new Uint8Array(end - start);
    for (let number = Math.floor(start / BLOCK); number * BLOCK < end; number++) {
      const blockStart = number * BLOCK;
      const from = Math.max(start, blockStart);
      const block = await this.#block(number);
      joined.set(block.subarray(from - blockStart, end - blockStart), from - start);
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
    // A map keeps its order of insertion, so this leaves the least recently used block first.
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
  for (let at = 0; at + BOX_HEADER <= view.byteLength; at += view.getUint32(at)) {
    const name = String.fromCharCode(...[4, 5, 6, 7].map((place) => view.getUint8(at + place)));
    const body = inside(view, at + BOX_HEADER, at + view.getUint32(at));
    Object.assign(found, CONTAINERS.includes(name) ? findBoxes(body) : { [name]: body });
  }
  return found;
}

/** @param {DataView} box @param {number} start @param {number} count */
function words(box, start, count) {
  return Array.from({ length: count }, (_, place) => box.getUint32(start + 4 * place));
}

/**
 * The rows of a box that holds its version, its number of rows, and then those. They come as one flat list.
 * @param {DataView} box @param {number} width words in a row
 */
function table(box, width) {
  return words(box, 8, box.getUint32(4) * width);
}

/**
 * stsz holds its version, a size that all samples share or else 0, their number, and then each one's size.
 * @param {Record<string, DataView>} boxes @returns {number[]}
 */
function sampleSizes({ stsz }) {
  const [, sharedSize, count] = words(stsz, 0, 3);
  return sharedSize ? Array(count).fill(sharedSize) : words(stsz, 12, count);
}

/**
 * stss numbers the key frames from 1. Without it, every frame is one.
 * @param {Record<string, DataView>} boxes @param {number} count
 */
function keyFrames({ stss }, count) {
  if (!stss) return Array.from({ length: count }, (_, frame) => frame);
  return table(stss, 1).map((number) => number - 1);
}

/**
 * Samples lie end to end in chunks, and stco says where each chunk starts. A row of stsc describes a run of
 * like chunks: the first one's number, counted from 1, and how many samples each has.
 * @param {Record<string, DataView>} boxes @param {number[]} sizes
 */
function sampleOffsets({ stsc, stco }, sizes) {
  const runs = table(stsc, CHUNK_RUN_WORDS);
  /** @type {Map<number, number>} */
  const samplesFromChunk = new Map();
  for (let at = 0; at < runs.length; at += CHUNK_RUN_WORDS) {
    const [firstChunk, samples] = runs.slice(at, at + CHUNK_RUN_WORDS);
    samplesFromChunk.set(firstChunk - 1, samples);
  }
  /** @type {number[]} */
  const offsets = [];
  let samples = 0;
  for (let [chunk, offset] of table(stco, 1).entries()) {
    samples = samplesFromChunk.get(chunk) ?? samples;
    for (let left = samples; left > 0; left--) {
      const size = sizes[offsets.length];
      offsets.push(offset);
      offset += size;
    }
  }
  return offsets;
}
