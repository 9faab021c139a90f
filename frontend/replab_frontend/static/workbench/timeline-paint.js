/** Draws the timeline. The playhead is an element of its own, so playing draws none of this. */

import { Brush } from "./brush.js";
import { cyclesOf, framesOf, isBound } from "./marks.js";
import { frameAt, heightToY, LANES, MARGIN, OTHER_HEIGHT, OWN_HEIGHT, xOf, yOf } from "./timeline-layout.js";

/** @typedef {import("./types.js").Mark} Mark */
/** @typedef {import("./timeline-layout.js").Scene} Scene */
/** @typedef {import("./timeline-layout.js").View} View */

const ROOMY = 7; // pixels for each mark, below which marks are plain ticks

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
    if (scene.loop)
      this.band(xOf(view, scene.loop[0]), xOf(view, scene.loop[1]), LANES.curve, "accent", 0.14);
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
    const whole = { first: 0, span: scene.frameCount, width: view.width };
    const [top, height] = LANES.overview;
    this.band(MARGIN, view.width - MARGIN, LANES.overview, "raised");
    this.#curve(whole, LANES.overview, (level) => top + 3 + (1 - level) * (height - 6));
    for (const kind of /** @type {const} */ (["pose1", "pose2"])) {
      const frames = scene.items
        .filter((mark) => mark.kind === kind && !mark.suggested)
        .map((mark) => mark.frame);
      this.ticks(whole, frames, [kind === "pose1" ? top : top + height - 5, 5], kind);
    }
    const bounds = scene.items.filter((mark) => isBound(mark) && !mark.suggested);
    this.ticks(
      whole,
      bounds.map((mark) => mark.frame),
      [top + 5, height - 10],
      "accent",
    );
    const [from, to] = [view.first, view.first + view.span].map((frame) => xOf(whole, frame - 0.5));
    if (view.span === scene.frameCount) return;
    this.band(MARGIN, from, LANES.overview, "surface", 0.6);
    this.band(to, view.width - MARGIN, LANES.overview, "surface", 0.6);
    this.pen.strokeStyle = this.palette.text;
    this.pen.strokeRect(Math.round(from) - 0.5, top + 0.5, Math.round(to - from) + 1, height - 1);
  }

  #ruler() {
    const { view } = this;
    const least = (view.span / view.width) * 70;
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
      const tile = Math.max(0, Math.min(count - 1, Math.round(frameAt(view, x + width / 2) / step)));
      const share = Math.min(1, (view.width - MARGIN - x) / width);
      const [left, upper] = [(tile % columns) * tile_width, Math.floor(tile / columns) * tile_height];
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
      pen.translate(x, top);
      pen.stroke(new Path2D(scene.track?.figure(Math.round(frameAt(view, x + side / 2)), side, side)));
      pen.translate(-x, -top);
    }
  }

  #countedPart() {
    const { counted, frameCount } = this.scene;
    if (!counted || (counted.first === 0 && counted.last === frameCount - 1)) return;
    const [from, to] = [xOf(this.view, counted.first - 0.5), xOf(this.view, counted.last + 0.5)];
    const [top, height] = LANES.thumbnails;
    const [label, left] = [`The source counts ${counted.count} here`, Math.max(from, 0)];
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
    let [joined, gapFrom] = [false, -1];
    for (let frame = Math.max(0, Math.floor(view.first) - 1); frame < last; frame += stride) {
      let [low, high] = [Infinity, -Infinity];
      for (let one = frame; one < frame + stride && one < last; one++) {
        if (curve[one] < low) low = curve[one];
        if (curve[one] > high) high = curve[one];
      }
      const [x, found] = [xOf(view, frame), low <= high];
      if (!found && gapFrom < 0) gapFrom = frame;
      if (gapFrom >= 0 && (found || frame + stride >= last)) {
        const [from, to] = [xOf(view, gapFrom - 0.5), xOf(view, (found ? frame : last) - 0.5)];
        this.band(from, to, lane, "warning", 0.18);
        if (to - from > 60 && lane === LANES.curve) this.text("no pose", (from + to) / 2, toY(0.5), "muted");
        pen.fillStyle = this.palette.muted;
        gapFrom = -1;
      }
      // Many frames to a pixel: a stroked zigzag would be slow, and says no more than its range does.
      if (found && stride > 2)
        pen.fillRect(Math.floor(x), Math.floor(toY(high)), 1, Math.ceil(toY(low) - toY(high)) + 1);
      else if (found) line[joined ? "lineTo" : "moveTo"](x, toY((low + high) / 2));
      joined = found;
    }
    pen.strokeStyle = this.palette.muted;
    pen.lineWidth = 1;
    pen.stroke(line);
  }

  /** @param {Mark[]} marks */
  #inView(marks) {
    const { first, span } = this.view;
    return marks.filter(({ frame }) => frame >= first - span / 50 && frame <= first + span * 1.02);
  }

  /** @param {Mark[]} marks @param {number[]} lane */
  #cycles(marks, lane, numbered = true) {
    const { pen, view } = this;
    const [top, height] = lane;
    const bounds = this.#inView(marks).filter(isBound);
    const roomy = bounds.length * ROOMY < view.width;
    const cycles = roomy ? cyclesOf(marks) : joined(cyclesOf(marks));
    for (const [place, { start, end, suggested, doubtful }] of cycles.entries()) {
      const [from, to] = [Math.max(xOf(view, start), -9), Math.min(xOf(view, end), view.width + 9)];
      if (to < from) continue;
      const colour = doubtful ? "warning" : "accent";
      this.band(from, to, lane, colour, suggested ? 0.07 : place % 2 ? 0.32 : 0.22);
      if (suggested && roomy) {
        pen.strokeStyle = this.palette[colour];
        pen.setLineDash([4, 3]);
        pen.strokeRect(Math.round(from) + 0.5, top + 0.5, Math.round(to) - Math.round(from), height - 1);
        pen.setLineDash([]);
      }
      const label = `${place + 1}${doubtful ? " ?" : ""}`;
      if (numbered && roomy && to - from > 7 * label.length + 4)
        this.text(label, (from + to) / 2, top + height / 2 + 1, suggested ? "muted" : "text");
    }
    const placed = bounds.filter((mark) => !mark.suggested);
    if (!roomy)
      return this.ticks(
        view,
        placed.map((mark) => mark.frame),
        [top, height / 3],
        "accent",
      );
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
        const y = toY({ kind, frame: -1 });
        this.ticks(view, framesOf(poses, kind), [kind === "pose1" ? y - size : y, size], kind);
      }
      return;
    }
    for (const mark of poses) {
      const [x, y] = [xOf(view, mark.frame), toY(mark)];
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
    for (const mark of scene.selection) {
      const x = xOf(this.view, mark.frame);
      pen.beginPath();
      if (isBound(mark)) pen.roundRect(x - 7, LANES.cycles[0] - 2, 14, LANES.cycles[1] + 4, 3);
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
