/** What looks wrong in a person's marks. None of it stops a submission. */

import { cyclesOf, isBound, KIND_NAMES, repetitionsOf } from "./marks.js";

/** @typedef {{frame: number | null, text: string}} Warning */
/** @typedef {{first: number, last: number, count: number}} CountedPart */

/**
 * @param {import("./types.js").Work} work
 * @param {import("./types.js").Opened} opened
 * @param {number[] | null} times
 * @returns {Warning[]}
 */
export function warningsFor({ marks, action_id }, opened, times) {
  if (!marks.length) return [];
  const placed = [
    ...repeatedPoses(marks),
    ...cyclesWithoutPoses(marks),
    ...looseBounds(marks),
    ...marksPastTheEnd(marks, opened.clip.frame_count),
  ];
  return [
    ...(action_id ? [] : [{ frame: null, text: "The action is not set" }]),
    ...otherCount(marks, opened, times),
    ...placed.sort((a, b) => (a.frame ?? 0) - (b.frame ?? 0)),
  ];
}

/** @param {import("./types.js").Mark[]} marks @param {number} frameCount 0 where it is not known */
function marksPastTheEnd(marks, frameCount) {
  const past = frameCount ? marks.filter(({ frame }) => frame >= frameCount) : [];
  return past.map(({ frame }) => ({ frame, text: "A mark is past the last frame" }));
}

/** @param {import("./types.js").Mark[]} marks */
function repeatedPoses(marks) {
  const poses = marks.filter((mark) => !isBound(mark));
  const repeats = poses.filter((mark, place) => mark.kind === poses[place - 1]?.kind);
  return repeats.map(({ kind, frame }) => ({
    frame,
    text: `Two ${KIND_NAMES[kind].replace("P", "p")} in a row`,
  }));
}

/** @param {import("./types.js").Mark[]} marks @returns {Warning[]} */
function cyclesWithoutPoses(marks) {
  const cycles = repetitionsOf(marks).filter((one) => one.cycle);
  if (cycles.length > 1 && marks.every(isBound)) return [{ frame: null, text: "No cycle has its poses" }];
  return cycles.flatMap(({ frame, pose1, pose2 }, place) => {
    const missing = [pose1 ? "" : "pose I", pose2 ? "" : "pose II"].filter(Boolean).join(" or ");
    return missing ? [{ frame, text: `Cycle ${place + 1} has no ${missing}` }] : [];
  });
}

/** @param {import("./types.js").Mark[]} marks */
function looseBounds(marks) {
  const bounds = marks.filter(isBound);
  return bounds.flatMap(({ kind, frame }, place) => {
    if (kind === "end" && bounds[place - 1]?.kind !== "start")
      return [{ frame, text: "An end has no start" }];
    if (kind === "start" && place === bounds.length - 1)
      return [{ frame, text: "The last cycle has no end" }];
    return [];
  });
}

/**
 * The frames for which the source's count holds.
 * @param {import("./types.js").Source | null} source
 * @param {number[] | null} times
 * @returns {CountedPart | null}
 */
export function countedPart(source, times) {
  if (!source?.repetition_span || source.repetition_count === null || !times) return null;
  // Both spans are in seconds of the source's video, and the clip begins where `span` does.
  const clipStart = source.span?.[0] ?? 0;
  const [from, to] = source.repetition_span.map((seconds) => seconds - clipStart);
  const first = times.findLastIndex((time) => time <= from);
  const last = times.findLastIndex((time) => time <= to);
  return { first: Math.max(first, 0), last, count: source.repetition_count };
}

/**
 * Where the source counted only a part of the clip, a cycle counts if its middle lies in that part.
 * @param {import("./types.js").Mark[]} marks
 * @param {import("./types.js").Opened} opened
 * @param {number[] | null} times
 */
function otherCount(marks, { source, stated_count }, times) {
  const part = countedPart(source, times);
  const stated = part?.count ?? stated_count;
  const middles = cyclesOf(marks).map(({ start, end }) => (start + end) / 2);
  const count = middles.filter((frame) => !part || (frame >= part.first && frame <= part.last)).length;
  if (stated === null || !middles.length || count === stated) return [];
  const where = part && count < middles.length ? ` in frames ${part.first} to ${part.last}` : "";
  return [{ frame: null, text: `The source counts ${stated}${where}, and these marks ${count}` }];
}
