/** The timeline's zoom, playhead and pointer. */

import { readPalette } from "./brush.js";
import { byId, clamp, contextOf, oncePerPaint } from "./dom.js";
import { inOrder, isBound } from "./marks.js";
import { frameAt, LANES, OTHER_HEIGHT, OWN_HEIGHT, wholeClip, xOf, yOf } from "./timeline-layout.js";
import { Painter } from "./timeline-paint.js";

/** @typedef {import("./types.js").Mark} Mark */

const LEAST_SPAN = 20; // frames
const FIRST_SPAN = 1800; // a longer clip opens zoomed in, so that its marks can be told apart
const EMPTY_SPAN = 100; // for a clip with neither frames nor marks
const GRIP = 8; // pixels to either side of a mark
const TALLER_GRIP = 1.5; // times as far above and below a pose
const WHEEL_TO_DOUBLE = 300; // the scrolling that doubles the zoom
const DRAG_FROM = 3; // pixels, so that a click moves nothing

export class Timeline {
  #canvas = /** @type {HTMLCanvasElement} */ (byId("timeline"));
  #palette = readPalette();
  /** @type {{x: number, overview: boolean, held: Mark[], frame: number | null} | null} */
  #drag = null;
  /** @type {import("./types.js").Lane[]} */ others = [];
  /** @type {import("./warnings.js").CountedPart | null} */ counted = null;
  #bench;

  /** @param {import("./bench.js").Bench} bench */
  constructor(bench) {
    this.#bench = bench;
    const { opened, signal } = bench;
    const { video, frame_count } = opened.clip;
    // A clip with nothing to show may still have imported marks.
    const lastMark = opened.annotation.marks.at(-1);
    this.frameCount = frame_count || (lastMark ? lastMark.frame + 1 : EMPTY_SPAN);
    this.view = { first: 0, span: Math.min(this.frameCount, FIRST_SPAN), width: 1 };
    this.thumbnails = video && { image: new Image(), sheet: video.sheet };
    if (this.thumbnails)
      Object.assign(this.thumbnails.image, { src: video?.thumbnails, onload: this.repaint });

    const canvas = this.#canvas;
    this.compareWith(null);
    canvas.ariaValueMax = String(this.frameCount - 1);
    canvas.addEventListener("pointerdown", (event) => this.#press(event), { signal });
    canvas.addEventListener("pointermove", (event) => this.#slide(event), { signal });
    canvas.addEventListener("pointerup", () => this.#drop(), { signal });
    canvas.addEventListener("pointercancel", () => this.#letGo(), { signal });
    canvas.addEventListener("wheel", (event) => this.#wheel(event), { signal, passive: false });
    const recolour = () => {
      this.#palette = readPalette();
      this.repaint();
    };
    matchMedia("(prefers-color-scheme: dark)").addEventListener("change", recolour, { signal });
    const observer = new ResizeObserver(() => this.#fit());
    observer.observe(canvas);
    signal.addEventListener("abort", () => observer.disconnect());
  }

  repaint = oncePerPaint(() => this.paint());

  /**
   * Shows these marks in a lane of their own, under any that are in review.
   * @param {import("./types.js").Lane | null} extra
   */
  compareWith(extra) {
    const submissions = this.#bench.opened.review?.submissions ?? [];
    this.others = extra ? [...submissions, extra] : submissions;
    this.#canvas.style.height = `${OWN_HEIGHT + this.others.length * OTHER_HEIGHT}px`;
    this.repaint();
  }

  /** Moves the playhead, and turns the page when it leaves the view. */
  follow() {
    const { first, span } = this.view;
    const frame = this.#bench.player.target;
    const isOutOfView = frame < first || frame > first + span - 1;
    if (isOutOfView && !this.#drag) {
      // Most of the new view lies in the direction that the playhead is going.
      const shareBefore = frame < first ? 0.8 : 0.2;
      this.#show(frame - span * shareBefore, span);
    }
    this.#placePlayhead();
  }

  /** @param {number} factor above 1 to come closer */
  zoom(factor, around = this.#bench.player.target) {
    const { first, span } = this.view;
    const wanted = clamp(span / factor, Math.min(LEAST_SPAN, this.frameCount), this.frameCount);
    const shareBefore = (around - first) / span; // kept, so that this frame stays where it is on screen
    this.#show(around - shareBefore * wanted, wanted);
  }

  /** @param {number} first @param {number} span */
  #show(first, span) {
    Object.assign(this.view, { first: clamp(first, 0, this.frameCount - span), span });
    this.repaint();
  }

  #fit() {
    const { width, height } = this.#canvas.getBoundingClientRect();
    this.view.width = width;
    Object.assign(this.#canvas, {
      width: Math.round(width * devicePixelRatio),
      height: Math.round(height * devicePixelRatio),
    });
    contextOf(this.#canvas).scale(devicePixelRatio, devicePixelRatio);
    this.paint();
  }

  /** @returns {import("./timeline-layout.js").Scene} */
  #scene() {
    const { editor, player, notes } = this.#bench;
    let { items, selection } = editor;
    const { held = [], frame = null } = this.#drag ?? {};
    if (frame !== null && held.length) {
      selection = held.map((mark) => ({ ...mark, frame }));
      items = inOrder([...items.filter((item) => !held.includes(item)), ...selection]);
    }
    const flags = notes.flatMap((note) => note.frame ?? []);
    const { frameCount, thumbnails, others, counted } = this;
    return {
      frameCount,
      items,
      selection,
      thumbnails,
      others,
      flags,
      counted,
      track: player.track,
      loop: player.loop,
    };
  }

  paint() {
    if (this.#bench.signal.aborted) return;
    new Painter(contextOf(this.#canvas), this.#palette, this.#scene(), this.view).paint();
    this.#placePlayhead();
  }

  #placePlayhead() {
    const frame = this.#bench.player.target;
    byId("playhead").style.translate = `${xOf(this.view, frame)}px`;
    byId("overview-playhead").style.translate = `${xOf(this.#whole(), frame)}px`;
    this.#canvas.ariaValueNow = String(frame);
  }

  #whole() {
    return wholeClip(this.frameCount, this.view);
  }

  /** @param {PointerEvent} event */
  #markUnder({ offsetX, offsetY }) {
    const [curveTop] = LANES.curve;
    const [cyclesTop] = LANES.cycles;
    if (offsetY < curveTop || offsetY > OWN_HEIGHT) return undefined;
    const scene = this.#scene();
    const onCycles = offsetY >= cyclesTop;
    const distance = (/** @type {Mark} */ mark) => {
      const across = xOf(this.view, mark.frame) - offsetX;
      const down = onCycles ? 0 : yOf(scene, mark) - offsetY;
      return Math.hypot(across, down / TALLER_GRIP);
    };
    const near = scene.items.filter((mark) => isBound(mark) === onCycles && distance(mark) <= GRIP);
    return near.sort((a, b) => distance(a) - distance(b)).at(0);
  }

  /** @param {PointerEvent} event */
  #press(event) {
    if (event.button !== 0) return; // only the main button
    this.#canvas.setPointerCapture(event.pointerId);
    const mark = this.#markUnder(event);
    const [rulerTop] = LANES.ruler;
    this.#drag = {
      x: event.offsetX,
      overview: event.offsetY < rulerTop,
      held: mark ? [mark] : [],
      frame: null,
    };
    if (!mark) return this.#slide(event);
    this.#bench.player.seek(mark.frame);
    this.#bench.editor.select([mark]);
  }

  /** @param {PointerEvent} event */
  #slide(event) {
    const drag = this.#drag;
    if (!drag) {
      this.#canvas.classList.toggle("on-mark", Boolean(this.#markUnder(event)));
      return;
    }
    const view = drag.overview ? this.#whole() : this.view;
    const frame = clamp(Math.round(frameAt(view, event.offsetX)), 0, this.frameCount - 1);
    if (drag.overview) this.#show(frame - this.view.span / 2, this.view.span);
    if (!drag.held.length) return this.#bench.goTo(frame);
    const isStillAClick = drag.frame === null && Math.abs(event.offsetX - drag.x) < DRAG_FROM;
    if (!this.#bench.editor.editable || isStillAClick) return;
    drag.frame = frame;
    this.#bench.player.seek(frame);
    this.repaint();
  }

  #drop() {
    const { held = [], frame = null } = this.#drag ?? {};
    this.#letGo();
    if (frame !== null) this.#bench.move(held, () => frame);
  }

  #letGo() {
    this.#drag = null;
    this.repaint();
  }

  /** @param {WheelEvent} event */
  #wheel(event) {
    event.preventDefault();
    const { first, span, width } = this.view;
    const sideways = event.shiftKey ? event.deltaX + event.deltaY : event.deltaX;
    if (event.shiftKey || Math.abs(sideways) > Math.abs(event.deltaY))
      this.#show(first + (sideways / width) * span, span);
    else this.zoom(2 ** (-event.deltaY / WHEEL_TO_DOUBLE), frameAt(this.view, event.offsetX));
  }
}
