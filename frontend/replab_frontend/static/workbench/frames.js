/** A bounded cache of a clip's pictures, filled ahead of need. The newest request wins. */

import { Refusal } from "./request.js";
import { DecoderSource, ElementSource } from "./sources.js";

const KEPT_PICTURES = 112;
const RETRY_MS = 1000;

export class Frames {
  /** @type {Map<number, import("./sources.js").Picture>} */ #pictures = new Map();
  /** @type {number[]} */ #wanted = [];
  /** @type {Map<number, (picture: CanvasImageSource) => void>} */ #idleDraws = new Map();
  /** @type {(number[] | null)[]} the frames that each lane is reading */ #reading = [];
  /** @type {import("./sources.js").Source} */ source;
  #video;
  #resting = false;
  #closed = false;
  onPicture = () => {};
  onTrouble = (/** @type {string} */ _reason) => {};

  /** @param {import("./types.js").Clip} clip @param {import("./types.js").Video} video */
  static async open(clip, video) {
    const frames = new Frames(video);
    if ("VideoDecoder" in window) {
      frames.source = await DecoderSource.open(clip, frames.#keep).catch(() => frames.source);
    }
    return frames;
  }

  /** @param {import("./types.js").Video} video */
  constructor(video) {
    this.#video = video;
    this.source = new ElementSource(video, this.#keep);
  }

  /** It is valid only until the caller returns. @param {number} frame */
  get(frame) {
    return this.#pictures.get(frame);
  }

  /** @param {number[]} frames the most urgent first */
  want(frames) {
    this.#wanted = frames;
    this.#work();
  }

  /**
   * Pictures to draw when there is time.
   * @param {Map<number, (picture: CanvasImageSource) => void>} idleDraws
   */
  whenIdle(idleDraws) {
    this.#idleDraws = idleDraws;
    for (const frame of idleDraws.keys()) this.#drawIdle(frame);
    this.#work();
  }

  close() {
    this.#closed = true;
    this.source.close();
    for (const picture of this.#pictures.values()) picture.close();
    this.#pictures.clear();
  }

  /** @type {import("./sources.js").Deliver} */
  #keep = (frame, picture) => {
    if (this.#closed) return picture.close();
    this.#pictures.get(frame)?.close();
    this.#pictures.set(frame, picture);
    this.#drawIdle(frame);
    this.onPicture();
    if (this.#pictures.size > KEPT_PICTURES) this.#dropFarthest();
  };

  /** @param {number} frame */
  #drawIdle(frame) {
    const picture = this.#pictures.get(frame);
    if (!picture) return;
    this.#idleDraws.get(frame)?.(picture);
    this.#idleDraws.delete(frame);
  }

  #dropFarthest() {
    const here = this.#wanted[0] ?? 0;
    const spare = [...this.#pictures.keys()].filter((frame) => !this.#wanted.includes(frame));
    const farthest = spare.reduce((a, b) => (Math.abs(b - here) > Math.abs(a - here) ? b : a));
    this.#pictures.get(farthest)?.close();
    this.#pictures.delete(farthest);
  }

  #work() {
    if (this.#closed || this.#resting) return;
    for (const [rank, frame] of [...this.#wanted, ...this.#idleDraws.keys()].entries()) {
      const busy = this.#reading.filter((group) => group !== null);
      if (this.#pictures.has(frame)) continue;
      const isOnItsWay = busy.some(([first, last]) => first <= frame && frame <= last);
      if (isOnItsWay) continue;
      // One lane is kept for the frame that someone is waiting to see.
      const lanes = rank === 0 ? this.source.lanes : this.source.lanes - 1;
      if (busy.length >= lanes) return;
      const free = this.#reading.indexOf(null);
      this.#read(frame, free < 0 ? this.#reading.length : free);
    }
  }

  /** @param {number} frame @param {number} lane */
  async #read(frame, lane) {
    const source = this.source;
    this.#reading[lane] = source.groupOf(frame);
    try {
      await source.read(frame, lane);
    } catch (error) {
      if (this.#closed) return;
      if (error instanceof Refusal) {
        this.#rest(error.message);
      } else if (source === this.source) {
        // The decoder has failed, so video elements take over.
        source.close();
        this.source = new ElementSource(this.#video, this.#keep);
      }
    }
    this.#reading[lane] = null;
    this.#work();
  }

  /** @param {string} reason */
  #rest(reason) {
    this.#resting = true;
    this.onTrouble(reason);
    setTimeout(() => {
      this.#resting = false;
      this.#work();
    }, RETRY_MS);
  }
}
