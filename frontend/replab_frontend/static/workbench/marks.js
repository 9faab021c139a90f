/** What follows from a list of marks. Lists are in timeline order, and never changed in place. */

/** @typedef {import("./types.js").Mark} Mark */
/** @typedef {{start: number, end: number, suggested: boolean, doubtful: boolean}} Cycle */
/** @typedef {{frame: number, cycle?: Cycle, pose1?: Mark, pose2?: Mark}} Repetition */

export const KIND_NAMES = { pose1: "Pose I", pose2: "Pose II", start: "Cycle start", end: "Cycle end" };
const USUAL_LENGTH = "usual-length"; // the model that a proposed last end records
export const KIND_ORDER = { end: 0, pose1: 1, pose2: 2, start: 3 };
const SLACK = 0.2; // of a cycle's length: a pose that is marked this early or late still belongs to it

/** @param {{kind: string, frame: number}} mark */
export const keyOf = (mark) => `${mark.kind}:${mark.frame}`;

/** @param {{kind: string}} mark */
export const isBound = (mark) => mark.kind === "start" || mark.kind === "end";

/** Equal for two lists that mark the same frames. @param {Mark[]} marks */
export const placesOf = (marks) => marks.map(keyOf).sort().join();

/** A frame has two slots, each with a number: one for a pose, and one for a bound. @param {Mark} mark */
export const slotOf = (mark) => mark.frame * 2 + Number(isBound(mark));

/** @template {Mark} Item @param {Item[]} marks */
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

/** The index of the first frame that is not below this one. @param {number[]} frames @param {number} frame */
export function placeOf(frames, frame) {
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
  const before = frames[place - 1] ?? Infinity;
  const after = frames[place] ?? Infinity;
  return Math.abs(before - frame) <= Math.abs(after - frame) ? before : after;
}

/** The median gap between neighbours. @param {number[]} frames in order @returns {number | undefined} */
export function usualGap(frames) {
  const gaps = frames.slice(1).map((frame, place) => frame - frames[place]);
  gaps.sort((a, b) => a - b);
  return gaps[Math.floor(gaps.length / 2)];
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

/**
 * 0 for no marks at all. Null for poses alone, since they may cover only some repetitions.
 * @param {Mark[]} marks
 */
export function countOf(marks) {
  if (!marks.length) return 0;
  return cyclesOf(marks).length || null;
}

/**
 * Each cycle with its poses, and poses outside any cycle in pairs. Exports pair them in the same way, and one
 * file of cases tests both.
 * @param {Mark[]} marks
 */
export function repetitionsOf(marks) {
  /** @type {Repetition[]} */
  const inCycles = cyclesOf(marks).map((cycle) => ({ frame: cycle.start, cycle }));
  const starts = inCycles.map((one) => one.frame);
  const cyclesBegunBy = (/** @type {number} */ frame) => placeOf(starts, frame + 1);
  /** @type {Repetition[]} */
  const loose = [];
  for (const mark of marks) {
    if (mark.kind !== "pose1" && mark.kind !== "pose2") continue;
    const kind = mark.kind;
    const begun = cyclesBegunBy(mark.frame);
    // A pose belongs to the cycle that began last, or to the next if it is marked a little early.
    const thisAndNext = inCycles.slice(Math.max(begun - 1, 0), begun + 1);
    const owner = thisAndNext.find((one) => one.cycle && !one[kind] && isAbout(one.cycle, mark.frame));
    // Otherwise it pairs with the loose pose before it, unless a cycle starts between the two.
    const previous = loose.at(-1);
    if (owner) owner[kind] = mark;
    else if (previous && !previous[kind] && cyclesBegunBy(previous.frame) === begun) previous[kind] = mark;
    else loose.push({ frame: mark.frame, [kind]: mark });
  }
  return [...inCycles, ...loose].sort((a, b) => a.frame - b.frame);
}

/** @param {Cycle} cycle @param {number} frame */
function isAbout({ start, end }, frame) {
  const slack = (end - start) * SLACK;
  return frame >= start - slack && frame <= end + slack;
}

/**
 * The repetitions on screen that a submission would leave out. A proposed last end is asked about apart.
 * @param {Mark[]} items marks and suggestions together
 */
export function suggestedRepetitions(items) {
  const found = items.filter((item) => !item.suggested || item.model !== USUAL_LENGTH);
  return repetitionsOf(found).filter(({ cycle, pose1, pose2 }) => {
    if (cycle) return cycle.suggested;
    return pose1 && pose2 && (pose1.suggested || pose2.suggested);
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
  const length = usualGap(framesOf(marks, "start")) ?? Infinity;
  const frame = Math.min(open.frame + length, lastFrame);
  return { kind: "end", frame, origin: "accepted", model: USUAL_LENGTH, suggested: true };
}
