/** Shows a clip frame by frame: its video with the skeleton on top, or the skeleton alone. */

import { clamp, contextOf } from "./dom.js";
import { Frames } from "./frames.js";
import { Track } from "./track.js";

const USUAL_RATE = 30; // for poses that come with no times
const SKELETON_SIDE = 1000;
const NEAR = 12; // frames kept ready on each side
const LEAP = 10; // frames of a step with Shift

/** @typedef {{clip: import("./types.js").Clip, frames: Frames | null, track: Track | null}} Media */

/**
 * Gets a clip ready, down to its first pictures.
 * @param {import("./types.js").Clip} clip
 * @returns {Promise<Media>}
 */
export async function loadMedia(clip) {
  const opening = clip.video && Frames.open(clip, clip.video);
  opening?.then((frames) => frames.want([0]));
  const tracking = clip.poses && Track.load(clip.poses, Boolean(clip.video));
  const [frames, track] = await Promise.all([opening, tracking]);
  return { clip, frames, track };
}

export class Player {
  /** The frame on screen, or -1 before the first. */
  shown = -1;
  /** The frame that was asked for. It differs from `shown` only while its picture is on the way. */
  target = 0;
  speed = 1;
  /** @type {number[] | null} the first and last frame to play over and over */
  loop = null;
  onChange = () => {};
  onTrouble = (/** @type {string} */ _reason) => {};
  /** @type {{frame: number, time: number} | null} where and when the clock started */
  #clock = null;
  /** @type {((arrived: boolean) => void)[]} */
  #waiting = [];
  #tickId = 0;

  /**
   * The canvas and the drawing lie on top of each other. Its first path is the skeleton.
   * @param {Media} media @param {HTMLCanvasElement} canvas @param {SVGSVGElement} drawing
   */
  constructor({ clip, frames, track }, canvas, drawing) {
    this.frames = frames;
    this.track = track;
    this.canvas = canvas;
    this.skeleton = /** @type {SVGPathElement} */ (drawing.querySelector("path"));
    this.last = Math.max(clip.frame_count - 1, 0);
    const seconds = track?.times?.at(-1);
    this.rate = clip.video?.rate ?? (seconds ? this.last / seconds : USUAL_RATE);
    this.width = clip.video?.width ?? SKELETON_SIDE;
    this.height = clip.video?.height ?? SKELETON_SIDE;
    drawing.setAttribute("viewBox", `0 0 ${this.width} ${this.height}`);
    this.skeleton.removeAttribute("d");
    canvas.width = canvas.height = 1;
    delete canvas.dataset.frame;
    if (!frames) return;
    frames.onPicture = () => {
      if (!this.playing) this.#catchUp();
    };
    frames.onTrouble = (reason) => {
      if (this.shown === this.target) return;
      this.#release(false);
      this.onTrouble(reason);
    };
  }

  get playing() {
    return this.#clock !== null;
  }

  /** Stops on this frame. @param {number} frame */
  seek(frame) {
    const direction = frame < this.target ? -1 : 1;
    const step = Math.abs(frame - this.target) === LEAP ? LEAP : 1;
    this.#stopClock();
    this.target = clamp(Math.round(frame), 0, this.last);
    this.#catchUp();
    // The most urgent first: this frame, three more steps like this one, and then its neighbours.
    const ahead = [step, 2 * step, 3 * step];
    const around = Array.from({ length: NEAR }, (_, place) => [place + 1, -place - 1]).flat();
    const wanted = [0, ...ahead, ...around].map((offset) => this.target + offset * direction);
    this.frames?.want(wanted.filter((one) => one >= 0 && one <= this.last));
    this.onChange();
  }

  /** True if the frame that was asked for is on screen. Otherwise a promise of whether it could be shown. */
  arrived() {
    const isShown = this.playing ? this.shown >= 0 : this.shown === this.target;
    if (isShown) return true;
    return /** @type {Promise<boolean>} */ (new Promise((resolve) => this.#waiting.push(resolve)));
  }

  play() {
    const [first, last] = this.loop ?? [0, this.last];
    if (this.target >= last || this.target < first) this.seek(first);
    this.#stopClock();
    this.#clock = { frame: this.target, time: performance.now() };
    this.#tick();
    this.onChange();
  }

  pause() {
    if (this.playing) this.seek(Math.max(this.shown, 0));
  }

  /** @param {number} speed */
  setSpeed(speed) {
    this.speed = speed;
    if (this.playing) this.play();
    this.onChange();
  }

  close() {
    this.#stopClock();
    this.#release(false);
    this.frames?.close();
  }

  #stopClock() {
    cancelAnimationFrame(this.#tickId);
    this.#clock = null;
  }

  /** Playing is stepping by the clock, so the frame on screen is as certain as when paused. */
  #tick = () => {
    if (!this.#clock) return;
    const [first, last] = this.loop ?? [0, this.last];
    const perSecond = this.rate * this.speed;
    const seconds = (performance.now() - this.#clock.time) / 1000;
    const due = this.#clock.frame + Math.floor(seconds * perSecond);
    if (due > last && !this.loop) return this.seek(last);
    if (due > last || due - this.target > perSecond) {
      // Round again, or wait for pictures that are a second late rather than leave them out.
      if (due > last) this.target = first;
      this.#clock = { frame: this.target, time: performance.now() };
    } else {
      // The newest picture that is ready, up to the one that is due.
      let newest = due;
      while (newest > this.target && this.frames && !this.frames.get(newest)) newest--;
      this.target = newest;
    }
    this.#catchUp();
    this.#readAhead(Math.min(due, last));
    this.#tickId = requestAnimationFrame(this.#tick);
  };

  /** Asks for the pictures that playing needs next. @param {number} from */
  #readAhead(from) {
    if (!this.frames) return;
    const [first, last] = this.loop ?? [0, this.last];
    // Faster than the source can deliver, frames are left out. Multiples of the stride keep the requests
    // the same from tick to tick.
    const stride = Math.max(1, Math.round((this.rate * this.speed) / this.frames.source.picturesPerSecond));
    const next = Math.ceil(from / stride) * stride;
    const coming = Array.from({ length: NEAR }, (_, place) => next + place * stride);
    const loopLength = last - first + 1;
    const wrapped = coming.map((frame) => (frame > last && this.loop ? frame - loopLength : frame));
    this.frames.want(wrapped.filter((frame) => frame <= last));
  }

  #catchUp() {
    if (this.shown === this.target) return this.#release(true);
    const picture = this.frames?.get(this.target);
    if (this.frames && !picture) return;
    if (picture) this.#draw(picture);
    const lines = picture
      ? this.track?.outline(this.target, this.width, this.height)
      : this.track?.figure(this.target, this.width, this.height);
    this.skeleton.setAttribute("d", lines ?? "");
    this.shown = this.target;
    this.canvas.dataset.frame = String(this.shown);
    this.onChange();
    this.#release(true);
  }

  /** @param {import("./sources.js").Picture} picture */
  #draw(picture) {
    const [width, height] = sizeOf(picture);
    if (this.canvas.width !== width) Object.assign(this.canvas, { width, height });
    contextOf(this.canvas).drawImage(picture, 0, 0);
  }

  /** @param {boolean} arrived */
  #release(arrived) {
    for (const resolve of this.#waiting.splice(0)) resolve(arrived);
  }
}

/** @param {any} picture @returns {number[]} */
export function sizeOf(picture) {
  return [picture.displayWidth ?? picture.width, picture.displayHeight ?? picture.height];
}
