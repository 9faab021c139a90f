/** Where things lie on the timeline. */

/** @typedef {import("./types.js").Mark} Mark */
/**
 * @typedef {object} Scene
 * @property {number} frameCount
 * @property {Mark[]} items
 * @property {Mark[]} selection
 * @property {import("./track.js").Track | null} track
 * @property {{image: HTMLImageElement, sheet: import("./types.js").Sheet} | null} thumbnails
 * @property {import("./types.js").Lane[]} others
 * @property {number[]} flags frames with a warning or a comment
 * @property {number[] | null} loop
 * @property {import("./warnings.js").CountedPart | null} counted
 */
/** @typedef {{first: number, span: number, width: number}} View */

/** Each lane's top and height. Other people's lanes follow the last. */
export const LANES = {
  overview: [0, 16],
  ruler: [20, 16],
  thumbnails: [36, 36],
  curve: [74, 62],
  cycles: [138, 22],
};
export const OWN_HEIGHT = 164;
export const OTHER_HEIGHT = 24;
export const MARGIN = 12;

/** The middle of a frame. @param {View} view @param {number} frame */
export function xOf({ first, span, width }, frame) {
  return MARGIN + ((frame + 0.5 - first) / span) * (width - 2 * MARGIN);
}

/** With a fraction. @param {View} view @param {number} x */
export function frameAt({ first, span, width }, x) {
  return first + ((x - MARGIN) / (width - 2 * MARGIN)) * span - 0.5;
}

/**
 * Where a pose's symbol sits: on the curve.
 * @param {Scene} scene
 * @param {Pick<Mark, "kind" | "frame">} mark
 */
export function yOf({ track }, { kind, frame }) {
  const height = track?.curve[frame] ?? NaN;
  return heightToY(Number.isNaN(height) ? Number(kind === "pose1") : height);
}

/** @param {number} height */
export function heightToY(height) {
  return LANES.curve[0] + 9 + (1 - height) * (LANES.curve[1] - 18);
}
