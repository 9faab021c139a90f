/** Draws the timeline. The playhead is an element of its own, so playing draws none of this. */

import { Brush } from "./brush.js";
import { clamp } from "./dom.js";
import { cyclesOf, framesOf, isBound } from "./marks.js";
import {
  frameAt,
  heightToY,
  LANES,
  MARGIN,
  OTHER_HEIGHT,
  OWN_HEIGHT,
  wholeClip,
  xOf,
  yOf,
} from "./timeline-layout.js";

/** @typedef {import("./types.js").Mark} Mark */
/** @typedef {import("./timeline-layout.js").Scene} Scene */
/** @typedef {import("./timeline-layout.js").View} View */

const ROOMY = 7; // pixels for each mark, below which marks are plain ticks
const RULER_GAP = 70; // the least pixels between two of the ruler's numbers
const DIGIT_WIDTH = 7; // pixels
const NO_POSE_WIDTH = 60; // pixels that a gap needs in order to be named
const OVERHANG = 9; // pixels past the canvas at which a cycle is cut, so that the cut does not show

export class Painter extends Brush {
  /**
   * @param {CanvasRenderingContext2D} pen
   * @param {import("./brush.js").Palette} palette
   * @param {Scene} scene
   * @param {View} view
   */
  constructor(pen, palette, scene, view) {
    super(pen, palette);
    this.scene = scene;
    this.view = view;
  }

  paint() {
    const { pen, scene, view } = this;
    pen.clearRect(0, 0, pen.canvas.width, pen.canvas.height);
    pen.font = "11px system-ui, sans-serif";
    pen.textBaseline = "middle";
    this.#overview();
    this.#ruler();
    this.#thumbnails();
    this.#countedPart();
    if (scene.loop) {
      const [first, last] = scene.loop;
      this.band(xOf(view, first), xOf(view, last), LANES.curve, "accent", 0.14);
    }
    this.#curve(view, LANES.curve, heightToY);
    this.#cycles(scene.items, LANES.cycles);
    this.#poses(scene.items, (mark) => yOf(scene, mark), 6);
    for (const [place, { by, marks }] of scene.others.entries()) {
      const top = OWN_HEIGHT + place * OTHER_HEIGHT;
      this.#cycles(marks, [top, OTHER_HEIGHT - 4], false);
      this.#poses(marks, () => top + OTHER_HEIGHT / 2 - 2, 4.5);
      this.band(0, pen.measureText(by).width + 8, [top + 3, 14], "surface", 0.85);
      this.text(by, 4, top + 10, "text", "left");
    }
    this.#selection();
  }

  #overview() {
    const { scene, view } = this;
    const whole = wholeClip(scene.frameCount, view);
    const [top, height] = LANES.overview;
    this.band(MARGIN, view.width - MARGIN, LANES.overview, "raised");
    this.#curve(whole, LANES.overview, (level) => top + 3 + (1 - level) * (height - 6));
    // Pose I along the top, pose II along the foot, and the bounds between them.
    const marks = scene.items.filter((item) => !item.suggested);
    const bounds = marks.filter(isBound).map((mark) => mark.frame);
    this.ticks(whole, framesOf(marks, "pose1"), [top, 5], "pose1");
    this.ticks(whole, framesOf(marks, "pose2"), [top + height - 5, 5], "pose2");
    this.ticks(whole, bounds, [top + 5, height - 10], "accent");
    if (view.span === scene.frameCount) return;
    // The part that is in view is outlined, and the rest is dimmed.
    const from = xOf(whole, view.first - 0.5);
    const to = xOf(whole, view.first + view.span - 0.5);
    this.band(MARGIN, from, LANES.overview, "surface", 0.6);
    this.band(to, view.width - MARGIN, LANES.overview, "surface", 0.6);
    this.pen.strokeStyle = this.palette.text;
    this.pen.strokeRect(Math.round(from) - 0.5, top + 0.5, Math.round(to - from) + 1, height - 1);
  }

  #ruler() {
    const { view } = this;
    // The step is the smallest of 1, 2, 5, 10, 20… frames that leaves room for the numbers.
    const least = (view.span / view.width) * RULER_GAP;
    const power = 10 ** Math.floor(Math.log10(Math.max(least, 1)));
    const step = [1, 2, 5, 10].map((factor) => factor * power).find((size) => size >= least) ?? 1;
    const [top, height] = LANES.ruler;
    for (let frame = Math.ceil(view.first / step) * step; frame < view.first + view.span; frame += step) {
      this.ticks(view, [frame], [top + 3, height - 3], "line");
      this.text(String(frame), xOf(view, frame) + 4, top + height / 2, "muted", "left");
    }
    this.pen.fillStyle = this.palette.warning;
    for (const x of new Set(this.scene.flags.map((frame) => Math.round(xOf(view, frame))))) {
      this.pen.fillRect(x - 3, top + height - 5, 6, 4);
    }
  }

  #thumbnails() {
    const { pen, view, scene } = this;
    const [top, height] = LANES.thumbnails;
    this.band(MARGIN, view.width - MARGIN, LANES.thumbnails, "raised");
    if (!scene.thumbnails) return this.#skeletons();
    if (!scene.thumbnails.image.naturalWidth) return;
    const { tile_width, tile_height, columns, count, step } = scene.thumbnails.sheet;
    const width = (height * tile_width) / tile_height;
    for (let x = MARGIN; x < view.width - MARGIN; x += width) {
      const tile = clamp(Math.round(frameAt(view, x + width / 2) / step), 0, count - 1);
      const share = Math.min(1, (view.width - MARGIN - x) / width); // the last is cut at the margin
      const left = (tile % columns) * tile_width;
      const upper = Math.floor(tile / columns) * tile_height;
      pen.drawImage(
        scene.thumbnails.image,
        left,
        upper,
        tile_width * share,
        tile_height,
        x,
        top,
        width * share,
        height,
      );
    }
  }

  /** In place of thumbnails, where there is no video. */
  #skeletons() {
    const { pen, view, scene } = this;
    const [top, side] = LANES.thumbnails;
    pen.strokeStyle = this.palette.muted;
    for (let x = MARGIN; x + side <= view.width - MARGIN; x += side) {
      const frame = Math.round(frameAt(view, x + side / 2));
      pen.translate(x, top);
      pen.stroke(new Path2D(scene.track?.figure(frame, side, side)));
      pen.translate(-x, -top);
    }
  }

  #countedPart() {
    const { counted, frameCount } = this.scene;
    if (!counted || (counted.first === 0 && counted.last === frameCount - 1)) return;
    const from = xOf(this.view, counted.first - 0.5);
    const to = xOf(this.view, counted.last + 0.5);
    const [top, height] = LANES.thumbnails;
    const label = `The source counts ${counted.count} here`;
    const left = Math.max(from, 0);
    this.band(0, from, LANES.thumbnails, "surface", 0.7);
    this.band(to, this.view.width, LANES.thumbnails, "surface", 0.7);
    this.band(from, to, [top + height - 3, 3], "accent");
    if (to < 0) return;
    this.band(left, left + this.pen.measureText(label).width + 8, [top + height - 17, 14], "surface");
    this.text(label, left + 4, top + height - 10, "text", "left");
  }

  /**
   * With a band wherever there is no pose.
   * @param {View} view
   * @param {number[]} lane
   * @param {(height: number) => number} toY
   */
  #curve(view, lane, toY) {
    const { pen } = this;
    const curve = this.scene.track?.curve;
    if (!curve) return;
    const perPixel = view.span / view.width;
    const stride = Math.max(1, Math.floor(perPixel));
    const last = Math.min(curve.length, Math.ceil(view.first + view.span) + 1);
    const line = new Path2D();
    pen.fillStyle = this.palette.muted;
    let followsPoint = false;
    let gapFrom = -1; // the first frame of the gap that is being crossed, if any
    for (let frame = Math.max(0, Math.floor(view.first) - 1); frame < last; frame += stride) {
      // The range of this stride's frames. A frame with no pose is NaN, and passes neither comparison.
      let low = Infinity;
      let high = -Infinity;
      for (let one = frame; one < frame + stride && one < last; one++) {
        if (curve[one] < low) low = curve[one];
        if (curve[one] > high) high = curve[one];
      }
      const x = xOf(view, frame);
      const found = low <= high;
      const isLastStride = frame + stride >= last;
      if (!found && gapFrom < 0) gapFrom = frame;
      if (gapFrom >= 0 && (found || isLastStride)) {
        const gapEnd = found ? frame : last;
        const from = xOf(view, gapFrom - 0.5);
        const to = xOf(view, gapEnd - 0.5);
        this.band(from, to, lane, "warning", 0.18);
        if (to - from > NO_POSE_WIDTH && lane === LANES.curve)
          this.text("no pose", (from + to) / 2, toY(0.5), "muted");
        pen.fillStyle = this.palette.muted;
        gapFrom = -1;
      }
      // Many frames to a pixel: a stroked zigzag would be slow, and says no more than its range does.
      if (found && stride > 2)
        pen.fillRect(Math.floor(x), Math.floor(toY(high)), 1, Math.ceil(toY(low) - toY(high)) + 1);
      else if (found && followsPoint) line.lineTo(x, toY((low + high) / 2));
      else if (found) line.moveTo(x, toY((low + high) / 2));
      followsPoint = found;
    }
    pen.strokeStyle = this.palette.muted;
    pen.lineWidth = 1;
    pen.stroke(line);
  }

  /** @param {Mark[]} marks */
  #inView(marks) {
    const { first, span } = this.view;
    const beyond = span / 50; // a mark just outside the view still reaches into the margin
    return marks.filter(({ frame }) => frame >= first - beyond && frame <= first + span + beyond);
  }

  /** @param {Mark[]} marks @param {number[]} lane */
  #cycles(marks, lane, numbered = true) {
    const { pen, view } = this;
    const [top, height] = lane;
    const bounds = this.#inView(marks).filter(isBound);
    const roomy = bounds.length * ROOMY < view.width;
    const cycles = roomy ? cyclesOf(marks) : joined(cyclesOf(marks));
    for (const [place, { start, end, suggested, doubtful }] of cycles.entries()) {
      const from = Math.max(xOf(view, start), -OVERHANG);
      const to = Math.min(xOf(view, end), view.width + OVERHANG);
      if (to < from) continue;
      const colour = doubtful ? "warning" : "accent";
      const shade = place % 2 ? 0.32 : 0.22; // in turn, so that neighbours can be told apart
      this.band(from, to, lane, colour, suggested ? 0.07 : shade);
      if (suggested && roomy) {
        pen.strokeStyle = this.palette[colour];
        pen.setLineDash([4, 3]);
        pen.strokeRect(Math.round(from) + 0.5, top + 0.5, Math.round(to) - Math.round(from), height - 1);
        pen.setLineDash([]);
      }
      const label = `${place + 1}${doubtful ? " ?" : ""}`;
      const labelFits = to - from > DIGIT_WIDTH * label.length + 4;
      if (numbered && roomy && labelFits)
        this.text(label, (from + to) / 2, top + height / 2 + 1, suggested ? "muted" : "text");
    }
    const placed = bounds.filter((mark) => !mark.suggested);
    if (!roomy) {
      const frames = placed.map((mark) => mark.frame);
      return this.ticks(view, frames, [top, height / 3], "accent");
    }
    for (const { kind, frame } of placed) {
      // A bracket that opens towards its cycle.
      const x = Math.round(xOf(view, frame));
      const [from, to] = kind === "start" ? [x, x + 6] : [x - 6, x];
      this.band(x - 1, x + 1, lane, "accent");
      for (const y of [top, top + height - 2]) this.band(from, to, [y, 2], "accent");
    }
  }

  /**
   * Pose I points up and pose II down, and a suggestion is hollow.
   * @param {Mark[]} marks
   * @param {(mark: Pick<Mark, "kind" | "frame">) => number} toY
   * @param {number} size
   */
  #poses(marks, toY, size) {
    const { pen, view, palette } = this;
    const poses = this.#inView(marks).filter((mark) => !isBound(mark));
    if (poses.length * ROOMY > view.width) {
      for (const kind of /** @type {const} */ (["pose1", "pose2"])) {
        const y = toY({ kind, frame: -1 }); // off the curve, so at the top or the foot of the lane
        this.ticks(view, framesOf(poses, kind), [kind === "pose1" ? y - size : y, size], kind);
      }
      return;
    }
    for (const mark of poses) {
      const x = xOf(view, mark.frame);
      const y = toY(mark);
      pen.fillStyle = pen.strokeStyle = palette[mark.kind === "pose1" ? "pose1" : "pose2"];
      pen.beginPath();
      const rise = mark.kind === "pose1" ? size : -size;
      pen.moveTo(x, y - rise);
      pen.lineTo(x + size, y + rise * 0.7);
      pen.lineTo(x - size, y + rise * 0.7);
      pen.closePath();
      if (mark.suggested) pen.fillStyle = palette.surface;
      pen.fill();
      pen.lineWidth = 1.5;
      if (mark.suggested) pen.stroke();
      pen.lineWidth = 1;
      if (mark.doubtful) this.text("?", x + size + 5, y, "warning");
    }
  }

  #selection() {
    const { pen, scene } = this;
    pen.strokeStyle = this.palette.text;
    pen.lineWidth = 1.5;
    const [top, height] = LANES.cycles;
    for (const mark of scene.selection) {
      const x = xOf(this.view, mark.frame);
      pen.beginPath();
      if (isBound(mark)) pen.roundRect(x - 7, top - 2, 14, height + 4, 3);
      else pen.arc(x, yOf(scene, mark), 10, 0, 2 * Math.PI);
      pen.stroke();
    }
    pen.lineWidth = 1;
  }
}

/** Each unbroken run of like cycles as one. @param {import("./marks.js").Cycle[]} cycles */
function joined(cycles) {
  /** @type {typeof cycles} */
  const runs = [];
  for (const cycle of cycles) {
    const run = runs.at(-1);
    if (run?.end === cycle.start && run.suggested === cycle.suggested && run.doubtful === cycle.doubtful)
      run.end = cycle.end;
    else runs.push(cycle);
  }
  return runs;
}
