/** Fits suggestions round a person's own marks, which always win. */

import { cyclesOf, framesOf, inOrder, isBound, keyOf, nearest, placeOf, slotOf, usualGap } from "./marks.js";

/** @typedef {import("./types.js").Mark} Mark */
/** @typedef {Mark & {source: string}} Fitted with the key of the suggestion that it was made from */

const LONE_LENGTH = 30; // frames of a cycle, where there is no rhythm to go by
const REACH = 1 / 3; // of a cycle: two marks this close mean the same moment
const ROOM = 1.5; // a cycle this many times as long as another may still be one repetition

/**
 * The suggestions that a person has neither marked already nor dismissed.
 * @param {Mark[]} offered
 * @param {import("./types.js").Work} work
 * @returns {Mark[]}
 */
export function stillOpen(offered, { marks, dismissed }) {
  const length = usualGap(framesOf(offered, "start")) ?? LONE_LENGTH;
  const reach = length * REACH;
  const own = {
    pose1: framesOf(marks, "pose1"),
    pose2: framesOf(marks, "pose2"),
    start: framesOf(marks, "start"),
    end: framesOf(marks, "end"),
  };
  const [gone, taken] = [new Set(dismissed), new Set(marks.map(slotOf))];
  const isInOwnCycle = insideOf(wholeCycles(marks, length));

  /** @param {Mark} mark */
  function isMarked({ kind, frame }) {
    if (distance(own[kind], frame) <= reach) return true;
    if (kind === "start") return isInOwnCycle(frame);
    if (kind === "end") return isInOwnCycle(frame) || distance(own.start, frame) <= reach;
    return distance(own[otherPose(kind)], frame) <= reach / 3;
  }

  let fitted = offered.map((mark) => ({ ...mark, source: keyOf(mark) }));
  fitted = cutLike(own.start, namedLike(own, fitted, reach), reach);
  return fitted.flatMap(({ source, ...mark }) => {
    // Where a person ended a cycle, the next one starts on that very frame.
    const joins = mark.kind === "start" && distance(own.end, mark.frame) <= reach;
    const open = joins ? { ...mark, frame: nearest(own.end, mark.frame) } : mark;
    const isDismissed = gone.has(source) || gone.has(keyOf(open));
    return isDismissed || isMarked(open) || (taken.has(slotOf(open)) && !joins) ? [] : [open];
  });
}

/** @param {number[]} frames in order @param {number} frame */
function distance(frames, frame) {
  return Math.abs(nearest(frames, frame) - frame);
}

/** @param {string} kind @returns {"pose1" | "pose2"} */
function otherPose(kind) {
  return kind === "pose1" ? "pose2" : "pose1";
}

/**
 * How many more of these frames lie at the `opposite` places than at the `usual` ones.
 * @param {number[]} frames @param {number[]} usual @param {number[]} opposite @param {number} reach
 */
function votesForOpposite(frames, usual, opposite, reach) {
  let votes = 0;
  for (const frame of frames) {
    const [toUsual, toOpposite] = [distance(usual, frame), distance(opposite, frame)];
    if (Math.min(toUsual, toOpposite) <= reach) votes += toOpposite < toUsual ? 1 : -1;
  }
  return votes;
}

/**
 * Swaps pose I and pose II, where the person has them the other way round.
 * @param {{pose1: number[], pose2: number[]}} own @param {Fitted[]} offered @param {number} reach
 * @returns {Fitted[]}
 */
function namedLike(own, offered, reach) {
  const [first, second] = [framesOf(offered, "pose1"), framesOf(offered, "pose2")];
  const votes =
    votesForOpposite(own.pose1, first, second, reach) + votesForOpposite(own.pose2, second, first, reach);
  if (votes <= 0) return offered;
  return offered.map((mark) => (isBound(mark) ? mark : { ...mark, kind: otherPose(mark.kind) }));
}

/**
 * Cuts the cycles at their other turning point, where the person starts hers there.
 * @param {number[]} ownStarts @param {Fitted[]} offered @param {number} reach
 * @returns {Fitted[]}
 */
function cutLike(ownStarts, offered, reach) {
  const [bounds, poses] = [offered.filter(isBound), offered.filter((mark) => !isBound(mark))];
  const poseFrames = poses.map((mark) => mark.frame);
  const cycles = cyclesOf(bounds);
  const turns = cycles.map(({ start, end }) => {
    const middle = Math.round((start + end) / 2);
    return distance(poseFrames, middle) <= (end - start) * REACH ? nearest(poseFrames, middle) : middle;
  });
  const boundFrames = bounds.map((mark) => mark.frame);
  if (votesForOpposite(ownStarts, boundFrames, turns, reach) <= 0) return offered;

  const startOn = new Map(bounds.map((mark) => [mark.frame, mark]));
  const recut = cycles.flatMap(({ start, end }, place) => {
    const [goesOn, follows] = [cycles[place + 1]?.start === end, cycles[place - 1]?.end === start];
    const kind = /** @type {Mark["kind"]} */ (goesOn ? "start" : "end");
    const from = /** @type {Fitted} */ (startOn.get(start));
    return goesOn || follows ? [{ ...from, kind, frame: turns[place] }] : [];
  });
  // The half cycles at either end are no repetitions now, so their poses go.
  const [isInside, starts] = [insideOf(cyclesOf(recut)), new Set(framesOf(recut, "start"))];
  return inOrder([...recut, ...poses.filter(({ frame }) => isInside(frame) || starts.has(frame))]);
}

/**
 * The person's cycles that are one repetition each. Two corrected suggestions far apart also make a cycle,
 * which the suggestions between them must still be able to divide.
 * @param {Mark[]} marks @param {number} suggestedLength
 */
function wholeCycles(marks, suggestedLength) {
  const placed = new Set(marks.filter((mark) => isBound(mark) && !mark.model).map((mark) => mark.frame));
  const cycles = cyclesOf(marks);
  const byHand = new Set(cycles.filter(({ start, end }) => placed.has(start) && placed.has(end)));
  // A model may find two repetitions, or more, in each of hers.
  const ownLength = byHand.size > 2 ? usualGap([...byHand].map(({ start }) => start)) : 0;
  const longestByHand = Math.max(2.5 * suggestedLength, ROOM * (ownLength ?? 0));
  return cycles.filter(
    (cycle) => cycle.end - cycle.start <= (byHand.has(cycle) ? longestByHand : ROOM * suggestedLength),
  );
}

/**
 * Gives a test of whether a frame lies between the bounds of one of these.
 * @param {import("./marks.js").Cycle[]} cycles
 */
function insideOf(cycles) {
  const starts = cycles.map(({ start }) => start);
  return (/** @type {number} */ frame) => frame < (cycles[placeOf(starts, frame) - 1]?.end ?? -1);
}
