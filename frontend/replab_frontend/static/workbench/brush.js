/** The page's colours, and the plain shapes that the timeline is drawn with. */

import { element } from "./dom.js";
import { xOf } from "./timeline-layout.js";

/** @typedef {import("./timeline-layout.js").View} View */
/** @typedef {Record<(typeof COLOURS)[number], string>} Palette */

const COLOURS = /** @type {const} */ ([
  "text",
  "muted",
  "line",
  "raised",
  "surface",
  "accent",
  "pose1",
  "pose2",
  "warning",
]);

const APART = 3; // pixels between two ticks, up to which they join

/** A canvas cannot read `light-dark()`, so an element works the colours out. */
export function readPalette() {
  const probe = document.body.appendChild(element("span"));
  const colours = COLOURS.map((name) => {
    probe.style.color = `var(--${name})`;
    return [name, getComputedStyle(probe).color];
  });
  probe.remove();
  return /** @type {Palette} */ (Object.fromEntries(colours));
}

export class Brush {
  /** @param {CanvasRenderingContext2D} pen @param {Palette} palette */
  constructor(pen, palette) {
    this.pen = pen;
    this.palette = palette;
  }

  /** @param {number} from @param {number} to @param {number[]} lane @param {keyof Palette} colour */
  band(from, to, [top, height], colour, alpha = 1) {
    this.pen.globalAlpha = alpha;
    this.pen.fillStyle = this.palette[colour];
    this.pen.fillRect(from, top, to - from, height);
    this.pen.globalAlpha = 1;
  }

  /**
   * @param {string} text
   * @param {number} x
   * @param {number} y
   * @param {keyof Palette} colour
   * @param {CanvasTextAlign} align
   */
  text(text, x, y, colour, align = "center") {
    this.pen.fillStyle = this.palette[colour];
    this.pen.textAlign = align;
    this.pen.fillText(text, x, y);
  }

  /**
   * One pixel wide. Ticks too close to tell apart become one bar, so their number costs little.
   * @param {View} view
   * @param {number[]} frames in order
   * @param {number[]} lane
   * @param {keyof Palette} colour
   */
  ticks(view, frames, [top, height], colour) {
    this.pen.fillStyle = this.palette[colour];
    const xs = frames.map((frame) => Math.floor(xOf(view, frame)));
    let from = xs[0];
    for (const [place, x] of xs.entries()) {
      const next = xs[place + 1] ?? Infinity;
      if (next - x <= APART) continue;
      this.pen.fillRect(from, top, x - from + 1, height);
      from = next;
    }
  }
}
