/** Fits suggestions round a person's own marks, which always win. */

import { cyclesOf, framesOf, inOrder, isBound, keyOf, nearest, placeOf, slotOf, usualGap } from "./marks.js";

/** @typedef {import("./types.js").Mark} Mark */
/** @typedef {Mark & {source: string}} Fitted with the key of the suggestion that it was made from */

const LONE_LENGTH = 30; // frames of a cycle, where there is no rhythm to go by
const REACH = 1 / 3; // of a cycle: two marks this close mean the same moment
const ROOM = 1.5; // a cycle this many times as long as another may still be one repetition
const ROOM_BY_HAND = 2.5; // the same for a person's cycle against the model's, which may find two in each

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
  const gone = new Set(dismissed);
  const taken = new Set(marks.map(slotOf));
  const isInOwnCycle = insideOf(wholeCycles(marks, length));

  /** @param {Mark} mark */
  function isMarked({ kind, frame }) {
    if (distance(own[kind], frame) <= reach) return true;
    if (kind === "start") return isInOwnCycle(frame);
    if (kind === "end") return isInOwnCycle(frame) || distance(own.start, frame) <= reach;
    // The other pose hides it only from very close by, since the two may lie near each other in a cycle.
    return distance(own[otherPose(kind)], frame) <= reach / 3;
  }

  const keyed = offered.map((mark) => ({ ...mark, source: keyOf(mark) }));
  const renamed = namedLike(own, keyed, reach);
  const fitted = cutLike(own.start, renamed, reach);
  return fitted.flatMap(({ source, ...mark }) => {
    // Where a person ended a cycle, the next one starts on that very frame.
    const joins = mark.kind === "start" && distance(own.end, mark.frame) <= reach;
    const open = joins ? { ...mark, frame: nearest(own.end, mark.frame) } : mark;
    const isDismissed = gone.has(source) || gone.has(keyOf(open));
    const isInTakenSlot = !joins && taken.has(slotOf(open));
    return isDismissed || isInTakenSlot || isMarked(open) ? [] : [open];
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
    const toUsual = distance(usual, frame);
    const toOpposite = distance(opposite, frame);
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
  const first = framesOf(offered, "pose1");
  const second = framesOf(offered, "pose2");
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
  const bounds = offered.filter(isBound);
  const poses = offered.filter((mark) => !isBound(mark));
  const poseFrames = poses.map((mark) => mark.frame);
  const cycles = cyclesOf(bounds);
  // A cycle's other turning point is the pose near its middle, or else that middle.
  const turns = cycles.map(({ start, end }) => {
    const middle = Math.round((start + end) / 2);
    return distance(poseFrames, middle) <= (end - start) * REACH ? nearest(poseFrames, middle) : middle;
  });
  const boundFrames = bounds.map((mark) => mark.frame);
  if (votesForOpposite(ownStarts, boundFrames, turns, reach) <= 0) return offered;

  const startOn = new Map(bounds.map((mark) => [mark.frame, mark]));
  const recut = cycles.flatMap(({ start, end }, place) => {
    const touchesNext = cycles[place + 1]?.start === end;
    const touchesPrevious = cycles[place - 1]?.end === start;
    if (!touchesNext && !touchesPrevious) return []; // one turning point alone bounds no cycle
    const kind = /** @type {Mark["kind"]} */ (touchesNext ? "start" : "end");
    const from = /** @type {Fitted} */ (startOn.get(start));
    return [{ ...from, kind, frame: turns[place] }];
  });
  // The half cycles at either end are no repetitions now, so their poses go.
  const isInside = insideOf(cyclesOf(recut));
  const starts = new Set(framesOf(recut, "start"));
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
  // With three or more cycles by hand, the person's own rhythm counts too.
  const ownLength = byHand.size > 2 ? usualGap([...byHand].map(({ start }) => start)) : 0;
  const longestByHand = Math.max(ROOM_BY_HAND * suggestedLength, ROOM * (ownLength ?? 0));
  return cycles.filter((cycle) => {
    const longest = byHand.has(cycle) ? longestByHand : ROOM * suggestedLength;
    return cycle.end - cycle.start <= longest;
  });
}

/**
 * Gives a test of whether a frame lies between the bounds of one of these.
 * @param {import("./marks.js").Cycle[]} cycles
 */
function insideOf(cycles) {
  const starts = cycles.map(({ start }) => start);
  return (/** @type {number} */ frame) => {
    const lastBegun = cycles[placeOf(starts, frame) - 1];
    return lastBegun !== undefined && frame < lastBegun.end;
  };
}
