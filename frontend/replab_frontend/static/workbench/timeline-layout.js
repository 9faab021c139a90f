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
/** @typedef {{first: number, span: number, width: number}} View `width` is in pixels, the others in frames */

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
const CURVE_PADDING = 9; // above and below, so that a pose's symbol stays in the lane

/** The view that the overview strip has. @param {number} frameCount @param {View} view @returns {View} */
export function wholeClip(frameCount, { width }) {
  return { first: 0, span: frameCount, width };
}

/** The middle of a frame. @param {View} view @param {number} frame */
export function xOf({ first, span, width }, frame) {
  return MARGIN + ((frame + 0.5 - first) / span) * (width - 2 * MARGIN);
}

/** With a fraction. @param {View} view @param {number} x */
export function frameAt({ first, span, width }, x) {
  return first + ((x - MARGIN) / (width - 2 * MARGIN)) * span - 0.5;
}

/**
 * Where a pose's symbol sits: on the curve. Where there is none, pose I is at the top and pose II below.
 * @param {Scene} scene
 * @param {Pick<Mark, "kind" | "frame">} mark
 */
export function yOf({ track }, { kind, frame }) {
  const height = track?.curve[frame] ?? NaN;
  if (Number.isNaN(height)) return heightToY(kind === "pose1" ? 1 : 0);
  return heightToY(height);
}

/** @param {number} height of the curve, from 0 to 1 */
export function heightToY(height) {
  const [top, laneHeight] = LANES.curve;
  return top + CURVE_PADDING + (1 - height) * (laneHeight - 2 * CURVE_PADDING);
}
