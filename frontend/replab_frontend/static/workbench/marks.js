/** What follows from a list of marks. Lists are in timeline order, and never changed in place. */

/** @typedef {import("./types.js").Mark} Mark */
/** @typedef {{start: number, end: number, suggested: boolean, doubtful: boolean}} Cycle */
/** @typedef {{frame: number, cycle?: Cycle, pose1?: Mark, pose2?: Mark}} Repetition */

export const KIND_NAMES = { pose1: "Pose I", pose2: "Pose II", start: "Cycle start", end: "Cycle end" };
const USUAL_LENGTH = "usual-length"; // the model that a proposed last end records
export const KIND_ORDER = { end: 0, pose1: 1, pose2: 2, start: 3 };
const LONE_REACH = 10; // frames, where there is no rhythm to go by

/** @param {{kind: string, frame: number}} mark */
export const keyOf = (mark) => `${mark.kind}:${mark.frame}`;

/** @param {{kind: string}} mark */
export const isBound = (mark) => mark.kind === "start" || mark.kind === "end";

/** Equal for two lists that mark the same frames. @param {Mark[]} marks */
export const placesOf = (marks) => marks.map(keyOf).sort().join();

/** A frame holds at most one pose and one bound. @param {Mark} mark */
export const slotOf = (mark) => mark.frame * 2 + Number(isBound(mark));

/** @param {Mark[]} marks */
export function inOrder(marks) {
  return marks.toSorted((a, b) => a.frame - b.frame || KIND_ORDER[a.kind] - KIND_ORDER[b.kind]);
}

/** The added marks replace any in their slots. @param {Mark[]} marks @param {Mark[]} added */
export function withMarks(marks, added) {
  const taken = new Set(added.map(slotOf));
  return inOrder([...marks.filter((mark) => !taken.has(slotOf(mark))), ...added]);
}

/** @param {Mark[]} marks @param {string} kind */
export function framesOf(marks, kind) {
  return marks.filter((mark) => mark.kind === kind).map((mark) => mark.frame);
}

/** The place of the first frame that is not below this one. @param {number[]} frames @param {number} frame */
function placeOf(frames, frame) {
  let [low, high] = [0, frames.length];
  while (low < high) {
    const middle = (low + high) >> 1;
    if (frames[middle] < frame) low = middle + 1;
    else high = middle;
  }
  return low;
}

/** Infinity where there are none. @param {number[]} frames in order @param {number} frame */
export function nearest(frames, frame) {
  const place = placeOf(frames, frame);
  const [before, after] = [frames[place - 1] ?? Infinity, frames[place] ?? Infinity];
  return Math.abs(before - frame) <= Math.abs(after - frame) ? before : after;
}

/** @param {number[]} frames in order @returns {number | undefined} */
function usualGap(frames) {
  const gaps = frames.slice(1).map((frame, place) => frame - frames[place]);
  return gaps.sort((a, b) => a - b)[gaps.length >> 1];
}

/** A cycle runs from its start to the next start or end. @param {Mark[]} marks @returns {Cycle[]} */
export function cyclesOf(marks) {
  const bounds = marks.filter(isBound);
  return bounds.slice(1).flatMap((to, place) => {
    const from = bounds[place];
    const suggested = Boolean(from.suggested || to.suggested);
    const cycle = { start: from.frame, end: to.frame, suggested, doubtful: Boolean(from.doubtful) };
    return from.kind === "start" ? [cycle] : [];
  });
}

/** Each cycle with its poses, and poses outside any cycle in pairs. @param {Mark[]} marks */
export function repetitionsOf(marks) {
  /** @type {Repetition[]} */
  const inCycles = cyclesOf(marks).map((cycle) => ({ frame: cycle.start, cycle }));
  const starts = inCycles.map((one) => one.frame);
  /** @type {Repetition[]} */
  const loose = [];
  for (const mark of marks) {
    if (mark.kind !== "pose1" && mark.kind !== "pose2") continue;
    const kind = mark.kind;
    const place = placeOf(starts, mark.frame + 1) - 1;
    // A pose that is marked a little early or late still belongs to the cycle that lacks it.
    const home = [inCycles[place], inCycles[place + 1]].find((one) => {
      const slack = one?.cycle ? (one.cycle.end - one.cycle.start) / 5 : 0;
      return (
        one?.cycle &&
        !one[kind] &&
        mark.frame >= one.cycle.start - slack &&
        mark.frame <= one.cycle.end + slack
      );
    });
    const open = loose.at(-1);
    if (home) home[kind] = mark;
    else if (open && !open[kind] && placeOf(starts, open.frame + 1) - 1 === place) open[kind] = mark;
    else loose.push({ frame: mark.frame, [kind]: mark });
  }
  return [...inCycles, ...loose].sort((a, b) => a.frame - b.frame);
}

/**
 * The suggestions that a person has neither marked already nor dismissed.
 * @param {Mark[]} offered
 * @param {import("./types.js").Work} work
 */
export function stillOpen(offered, { marks, dismissed }) {
  const gone = new Set(dismissed);
  const reach = (usualGap(framesOf(offered, "start")) ?? 3 * LONE_REACH) / 3;
  const placed = Object.fromEntries(Object.keys(KIND_NAMES).map((kind) => [kind, framesOf(marks, kind)]));
  const isNear = (/** @type {Mark} */ mark, /** @type {string} */ kind) =>
    Math.abs(nearest(placed[kind], mark.frame) - mark.frame) <= reach;
  return offered.flatMap((mark) => {
    if (isNear(mark, mark.kind) || (mark.kind === "end" && isNear(mark, "start"))) return [];
    // Where a person ended a cycle, the next one starts on that very frame.
    const joins = mark.kind === "start" && isNear(mark, "end");
    const open = joins ? { ...mark, frame: nearest(placed.end, mark.frame) } : mark;
    return gone.has(keyOf(open)) ? [] : [open];
  });
}

/**
 * An end for a last cycle that has none.
 * @param {Mark[]} marks
 * @param {number} lastFrame
 * @returns {Mark | null}
 */
export function proposedEnd(marks, lastFrame) {
  const open = marks.findLast(isBound);
  if (open?.kind !== "start" || open.frame >= lastFrame) return null;
  const frame = Math.min(open.frame + (usualGap(framesOf(marks, "start")) ?? Infinity), lastFrame);
  return { kind: "end", frame, origin: "accepted", model: USUAL_LENGTH, suggested: true };
}
