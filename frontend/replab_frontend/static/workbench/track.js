/** A clip's skeletons, movement curve and true times. */

import { clamp, pause } from "./dom.js";
import { fetchBytes, request } from "./request.js";

/** @typedef {{curve: number[], turning_points: number[], follows: string, times: number[] | null}} Movement */

const NOBODY = -32768;
const CURVE_PATIENCE_MS = 600;

/** To follow an address that has a query already. @param {number[] | null} box */
export function boxQuery(box) {
  return (box ?? []).map((side) => `&box=${side}`).join("");
}

export class Track {
  /** From 0 to 1, and NaN where it follows poses and there is none. */
  curve = new Float32Array();
  /** @type {number[]} */ turningPoints = [];
  followsPoses = true;
  /** @type {number[] | null} */ times = null;
  #whole; // the movement with no box

  /**
   * A long video's curve takes seconds to work out from its pixels, and the video can be marked meanwhile.
   * @param {import("./types.js").Poses} poses @param {boolean} hasVideo
   */
  static async load(poses, hasVideo) {
    const movement = request("GET", poses.movement);
    const inTime = hasVideo ? Promise.race([movement.catch(() => null), pause(CURVE_PATIENCE_MS)]) : movement;
    const [points, arrived] = await Promise.all([fetchBytes(poses.skeleton), inTime]);
    const track = new Track(poses, new Int16Array(points), movement);
    if (arrived) track.setMovement(arrived);
    return track;
  }

  /** @param {import("./types.js").Poses} poses @param {Int16Array} points @param {Promise<Movement>} whole */
  constructor(poses, points, whole) {
    this.poses = poses;
    this.points = points;
    this.#whole = whole;
  }

  /** @param {number[] | null} box @returns {Promise<Movement>} */
  fetchMovement(box) {
    return box ? request("GET", this.poses.movement + boxQuery(box)) : this.#whole;
  }

  /** @param {Movement} movement */
  setMovement(movement) {
    this.curve = Float32Array.from(movement.curve, (height) => (height < 0 ? NaN : height / 1000));
    this.turningPoints = movement.turning_points;
    this.times = movement.times;
    this.followsPoses = movement.follows === "poses";
  }

  /**
   * Each joint as shares of the picture's width and height; none where nobody was found.
   * @param {number} frame
   */
  joints(frame) {
    const { joints, scale } = this.poses;
    const start = frame * joints * 2;
    if ((this.points[start] ?? NOBODY) === NOBODY) return [];
    return Array.from({ length: joints }, (_, joint) =>
      [0, 1].map((axis) => this.points[start + joint * 2 + axis] / scale),
    );
  }

  /** The skeleton as SVG path data. @param {number} frame @param {number} width @param {number} height */
  outline(frame, width, height) {
    const joints = this.joints(frame).map(([x, y]) => `${(x * width).toFixed(1)} ${(y * height).toFixed(1)}`);
    return joints.length ? this.poses.bones.map(([a, b]) => `M${joints[a]}L${joints[b]}`).join("") : "";
  }

  /**
   * The skeleton with a head, for where no picture lies under it.
   * @param {number} frame
   * @param {number} width
   * @param {number} height
   */
  figure(frame, width, height) {
    const joints = this.joints(frame);
    if (!joints.length) return "";
    const [head, neck] = [this.poses.ears, this.poses.shoulders].map(([a, b]) => [
      ((joints[a][0] + joints[b][0]) / 2) * width,
      ((joints[a][1] + joints[b][1]) / 2) * height,
    ]);
    const radius = 0.6 * Math.hypot(head[0] - neck[0], head[1] - neck[1]);
    const circle = [2, -2].map((across) => `a${radius} ${radius} 0 1 0 ${across * radius} 0`).join("");
    return `${this.outline(frame, width, height)}M${head[0] - radius} ${head[1]}${circle}`;
  }

  /**
   * A square around all that the person does near this frame, as [left, top, side].
   * @param {number} frame @param {number} width @param {number} height
   */
  surroundings(frame, width, height) {
    const joints = [-30, -20, -10, 0, 10, 20, 30].flatMap((offset) => this.joints(frame + offset));
    if (!joints.length) return null;
    const [xs, ys] = [joints.map(([x]) => x * width), joints.map(([, y]) => y * height)];
    const [left, right, top, bottom] = [Math.min(...xs), Math.max(...xs), Math.min(...ys), Math.max(...ys)];
    const side = Math.min(1.3 * Math.max(right - left, bottom - top, 1), Math.max(width, height));
    const inside = (/** @type {number} */ edge, /** @type {number} */ room) =>
      side > room ? (room - side) / 2 : clamp(edge, 0, room - side);
    return [inside((left + right - side) / 2, width), inside((top + bottom - side) / 2, height), side];
  }
}
