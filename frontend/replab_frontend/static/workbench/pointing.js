/** What a person points out in the picture: whom to follow, or a box round what to watch. */

import { announce, byId, clamp, pause } from "./dom.js";
import { request } from "./request.js";

/** @typedef {import("./bench.js").Bench} Bench */

const POLL_MS = 500;
const LEAST_SIDE = 0.03; // of the picture: anything smaller was a click

/** Where the pointer is, in the video's pixels. @param {MouseEvent} event */
function pointOf(event) {
  const drawing = /** @type {SVGSVGElement} */ (/** @type {unknown} */ (byId("drawing")));
  return new DOMPoint(event.clientX, event.clientY).matrixTransform(drawing.getScreenCTM()?.inverse());
}

/**
 * Follows the person at this point of the picture from now on.
 * @param {Bench} bench @param {MouseEvent} click
 */
export async function chooseSubject({ api, player, session, signal }, click) {
  const { x, y } = pointOf(click);
  if (x < 0 || y < 0 || x > player.width || y > player.height)
    return announce("Click inside the picture", true);
  let job = await request("POST", `${api}subject/`, { frame: player.shown, x, y });
  while (["queued", "running"].includes(job.state) && !signal.aborted) {
    announce(`Finding this person's poses: ${Math.round(job.progress * 100)}%. You can go on marking.`);
    await pause(POLL_MS);
    job = await request("GET", `/api/jobs/${job.id}/`);
  }
  if (signal.aborted) return;
  if (job.state !== "done") return announce(job.error || "It was cancelled.", true);
  await session.reload();
  announce("The skeleton now follows this person");
}

/** @param {Bench} bench @param {number[] | null} box */
export function showBox({ player }, box) {
  const [left, top, right, bottom] = box ?? [0, 0, 0, 0];
  const sides = {
    x: left * player.width,
    y: top * player.height,
    width: (right - left) * player.width,
    height: (bottom - top) * player.height,
  };
  for (const [name, value] of Object.entries(sides)) byId("box").setAttribute(name, String(value));
}

/** Draws a box from here until the pointer is let go. @param {Bench} bench @param {PointerEvent} press */
export function dragBox(bench, press) {
  const { player, editor } = bench;
  const screen = byId("screen");
  const dragging = new AbortController();
  const signal = AbortSignal.any([dragging.signal, bench.signal]);

  /** Null while it is too small. @param {MouseEvent} event */
  function boxTo(event) {
    const corners = [pointOf(press), pointOf(event)];
    const xs = corners.map(({ x }) => shareOf(x, player.width));
    const ys = corners.map(({ y }) => shareOf(y, player.height));
    const [left, right] = [Math.min(...xs), Math.max(...xs)];
    const [top, bottom] = [Math.min(...ys), Math.max(...ys)];
    return Math.min(right - left, bottom - top) < LEAST_SIDE ? null : [left, top, right, bottom];
  }

  /** @param {PointerEvent} event */
  function letGo(event) {
    dragging.abort();
    const isWanted = event.type === "pointerup" && byId("workbench").classList.contains("boxing");
    if (!isWanted) return showBox(bench, editor.work.box);
    const box = boxTo(event);
    editor.change({ box, dismissed: [] });
    announce(box ? "The curve and the suggestions now follow this box" : "Watching the whole picture");
  }

  screen.setPointerCapture(press.pointerId);
  screen.addEventListener("pointermove", (event) => showBox(bench, boxTo(event)), { signal });
  screen.addEventListener("pointerup", letGo, { signal });
  screen.addEventListener("pointercancel", letGo, { signal });
}

/** @param {number} pixels @param {number} side */
function shareOf(pixels, side) {
  return Number(clamp(pixels / side, 0, 1).toFixed(3));
}
