/** Every repetition's pose I and pose II side by side. Only the rows in view exist. */

import { byId, contextOf, element, oncePerPaint } from "./dom.js";
import { isBound, repetitionsOf } from "./marks.js";
import { sizeOf } from "./player.js";

const SIDE = 192; // pixels of a picture, enough for the large grid
const KEPT_PICTURES = 300;
// Where only cycles are marked, each shows its start and its middle.
const CELL_NAMES = { pose1: "pose I", pose2: "pose II", start: "start", middle: "middle" };

export class Grid {
  #scroller = byId("grid");
  #cards = byId("cards");
  /** @type {import("./marks.js").Repetition[]} */ #repetitions = [];
  /** @type {Map<number, HTMLCanvasElement>} */ #pictures = new Map();
  /** @type {Map<string, HTMLElement>} the cards in view, by all that they show */ #made = new Map();
  /** @type {Map<number, string>} why a cycle is odd, by its start */ odd = new Map();
  /** @type {number[] | null} what the pictures are cut to */ #box = null;
  #current = -1;
  #hasPoses = false;
  #mustScroll = false;
  #height = 0;
  #layout = { columns: 1, rowHeight: 1 };
  #bench;

  /** @param {import("./bench.js").Bench} bench */
  constructor(bench) {
    this.#bench = bench;
    const { signal } = bench;
    this.#cards.replaceChildren();
    this.#scroller.addEventListener("scroll", this.#redraw, { signal });
    const observer = new ResizeObserver(() => this.#measure());
    observer.observe(this.#scroller);
    signal.addEventListener("abort", () => observer.disconnect());
  }

  update() {
    const { box } = this.#bench.editor.work;
    if (box !== this.#box) {
      this.#box = box;
      this.#pictures.clear();
      this.#made.clear();
      this.#cards.replaceChildren();
    }
    this.#repetitions = repetitionsOf(this.#bench.editor.items);
    this.#hasPoses = !this.#bench.editor.items.every(isBound);
    byId("no-repetitions").hidden = this.#repetitions.length > 0;
    this.follow();
    this.#redraw();
  }

  /** Lights up the repetition under the playhead, and scrolls to it. */
  follow() {
    const frame = this.#bench.player.target;
    const current = this.#repetitions.findLastIndex((one) => one.frame <= frame);
    if (current === this.#current) return;
    this.#current = current;
    this.#mustScroll = true;
    this.#redraw();
  }

  #measure() {
    const style = getComputedStyle(this.#cards);
    this.#layout = {
      columns: style.gridTemplateColumns.split(" ").length,
      rowHeight: parseFloat(style.gridAutoRows) || 1,
    };
    this.#height = this.#scroller.clientHeight;
    this.#redraw();
  }

  #redraw = oncePerPaint(() => {
    if (this.#bench.signal.aborted) return;
    const { columns, rowHeight } = this.#layout;
    const rows = Math.ceil(this.#repetitions.length / columns);
    this.#cards.style.height = `${rows * rowHeight}px`;
    if (this.#mustScroll && this.#current >= 0) {
      const top = Math.floor(this.#current / columns) * rowHeight;
      // As little as brings the whole row into view, and its top if it does not fit.
      const showsBottom = Math.max(this.#scroller.scrollTop, top + rowHeight - this.#height);
      this.#scroller.scrollTop = Math.min(top, showsBottom);
    }
    this.#mustScroll = false;
    const firstRow = Math.floor(this.#scroller.scrollTop / rowHeight);
    const rowsInView = Math.ceil(this.#height / rowHeight) + 1; // the first may be partly scrolled away
    this.#cards.style.paddingTop = `${firstRow * rowHeight}px`;
    this.#showCards(firstRow * columns, (firstRow + rowsInView) * columns);
  });

  /** @param {number} from @param {number} to */
  #showCards(from, to) {
    /** @type {Map<string, HTMLElement>} */
    const made = new Map();
    let number = this.#repetitions.slice(0, from).filter((one) => one.cycle).length;
    for (const [place, one] of this.#repetitions.slice(from, to).entries()) {
      if (one.cycle) number += 1;
      const title = one.cycle ? String(number) : "–";
      const odd = one.cycle ? (this.odd.get(one.frame) ?? "") : "";
      const key = JSON.stringify([one, title, odd, this.#hasPoses]);
      const card = this.#made.get(key) ?? this.#card(one, title, odd);
      card.classList.toggle("current", from + place === this.#current);
      made.set(key, card);
    }
    // Cards that stay are left in place, since the browser would paint their pictures again.
    for (const [key, card] of this.#made) if (!made.has(key)) card.remove();
    for (const [place, card] of [...made.values()].entries()) {
      const there = this.#cards.children[place] ?? null;
      if (there !== card) this.#cards.insertBefore(card, there);
    }
    this.#made = made;
    this.#fillPictures();
  }

  /** @param {import("./marks.js").Repetition} repetition @param {string} title @param {string} odd */
  #card({ cycle, pose1, pose2 }, title, odd) {
    const parts = [cycle, pose1, pose2];
    const doubtful = parts.some((part) => part?.doubtful);
    const length = cycle ? `${cycle.end - cycle.start} frames` : "no cycle";
    const suggested = parts.some((part) => part?.suggested);
    const flagged = Boolean(odd) || doubtful;
    const caption = element(
      "div",
      { className: "caption" },
      element("b", {}, title),
      element("span", {}, length),
    );
    if (odd) caption.append(element("em", { title: odd }, "odd"));
    else if (doubtful)
      caption.append(element("em", { title: "The model is not sure of this one." }, "doubtful"));
    const cells =
      cycle && !this.#hasPoses
        ? [this.#cell("start", cycle.start), this.#cell("middle", Math.floor((cycle.start + cycle.end) / 2))]
        : [this.#cell("pose1", pose1?.frame), this.#cell("pose2", pose2?.frame)];
    const card = element("li", { className: "repetition" }, ...cells, caption);
    card.classList.toggle("suggested", suggested);
    card.classList.toggle("flagged", flagged);
    return card;
  }

  /** @param {keyof typeof CELL_NAMES} kind @param {number | undefined} frame */
  #cell(kind, frame) {
    if (frame === undefined)
      return element("div", { className: `cell missing ${kind}` }, `no ${CELL_NAMES[kind]}`);
    const canvas = element("canvas", { width: SIDE, height: SIDE });
    canvas.dataset.wants = String(frame);
    const onclick = () => {
      const { player, editor } = this.#bench;
      player.seek(frame);
      editor.select(editor.itemsAt(frame).filter((item) => item.kind === kind));
      byId("workbench").classList.remove("large-grid");
    };
    const properties = {
      className: `cell ${kind}`,
      ariaLabel: `${CELL_NAMES[kind]} on frame ${frame}`,
      onclick,
    };
    return element("button", properties, canvas, element("span", {}, String(frame)));
  }

  #fillPictures() {
    const { frames, last } = this.#bench.player;
    /** @type {Map<number, (picture: CanvasImageSource) => void>} */
    const idleDraws = new Map();
    for (const canvas of this.#cards.querySelectorAll("canvas")) {
      if (canvas.dataset.wants === undefined) continue; // it has its picture
      const frame = Number(canvas.dataset.wants);
      if (frame > last) continue;
      let ready = this.#pictures.get(frame);
      if (!frames) ready ??= this.#crop(frame); // a skeleton needs no waiting for
      if (ready) {
        contextOf(canvas).drawImage(ready, 0, 0);
        delete canvas.dataset.wants;
      } else {
        idleDraws.set(frame, (picture) => {
          this.#crop(frame, picture);
          this.#redraw();
        });
      }
    }
    frames?.whenIdle(idleDraws);
  }

  /**
   * What is in the box, or else the person, or their skeleton where there is no video.
   * @param {number} frame
   * @param {CanvasImageSource} [picture]
   */
  #crop(frame, picture) {
    const { track } = this.#bench.player;
    const [width, height] = picture ? sizeOf(picture) : [SIDE, SIDE];
    const showsPerson = !picture || (!this.#box && track?.followsPoses);
    const person = showsPerson ? track?.surroundings(frame, width, height) : null;
    const [left, top, side] = person ?? squareRound(this.#box ?? [0, 0, 1, 1], width, height);
    const canvas = element("canvas", { width: SIDE, height: SIDE });
    const pen = contextOf(canvas);
    pen.scale(SIDE / side, SIDE / side);
    pen.translate(-left, -top);
    if (picture) pen.drawImage(picture, 0, 0);
    else {
      Object.assign(pen, { strokeStyle: "#e7e9ee", lineWidth: side / 40, lineCap: "round" });
      pen.stroke(new Path2D(track?.figure(frame, width, height)));
    }
    const [oldest] = this.#pictures.keys();
    if (this.#pictures.size >= KEPT_PICTURES) this.#pictures.delete(oldest);
    this.#pictures.set(frame, canvas);
    return canvas;
  }
}

/** As [left, top, side], in pixels. @param {number[]} box @param {number} width @param {number} height */
function squareRound([left, top, right, bottom], width, height) {
  const side = Math.max((right - left) * width, (bottom - top) * height);
  return [((left + right) * width - side) / 2, ((top + bottom) * height - side) / 2, side];
}
