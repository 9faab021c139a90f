/** A clip's skeletons, movement curve and true times. */

import { clamp, pause } from "./dom.js";
import { fetchBytes, request } from "./request.js";

/**
 * @typedef {object} Movement
 * @property {number[]} curve from 0 to `CURVE_TOP`, and -1 where there is no pose
 * @property {number[]} turning_points
 * @property {string} follows
 * @property {number[] | null} times
 */

const NOBODY = -32768; // every coordinate of a frame with no pose
const CURVE_TOP = 1000;
const CURVE_PATIENCE_MS = 600;
const HEAD_RADIUS = 0.6; // of the way from the ears to the shoulders
const NEARBY_FRAMES = [-30, -20, -10, 0, 10, 20, 30];
const ROOM_AROUND = 1.3; // times the person's size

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
    this.curve = Float32Array.from(movement.curve, (height) => (height < 0 ? NaN : height / CURVE_TOP));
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
    const start = frame * joints * 2; // the points are (frames, joints, 2), flattened
    const isInClip = start >= 0 && start < this.points.length;
    if (!isInClip || this.points[start] === NOBODY) return [];
    return Array.from({ length: joints }, (_, joint) => {
      const at = start + joint * 2;
      return [this.points[at] / scale, this.points[at + 1] / scale];
    });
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
    const between = (/** @type {number[]} */ pair) => {
      const [[leftX, leftY], [rightX, rightY]] = pair.map((joint) => joints[joint]);
      return { x: ((leftX + rightX) / 2) * width, y: ((leftY + rightY) / 2) * height };
    };
    const head = between(this.poses.ears);
    const neck = between(this.poses.shoulders);
    const radius = HEAD_RADIUS * Math.hypot(head.x - neck.x, head.y - neck.y);
    const halfCircle = (/** @type {number} */ across) => `a${radius} ${radius} 0 1 0 ${across} 0`;
    const circle = `M${head.x - radius} ${head.y}${halfCircle(2 * radius)}${halfCircle(-2 * radius)}`;
    return this.outline(frame, width, height) + circle;
  }

  /**
   * A square around all that the person does near this frame, as [left, top, side].
   * @param {number} frame @param {number} width @param {number} height
   */
  surroundings(frame, width, height) {
    const joints = NEARBY_FRAMES.flatMap((offset) => this.joints(frame + offset));
    if (!joints.length) return null;
    const xs = joints.map(([x]) => x * width);
    const ys = joints.map(([, y]) => y * height);
    const [left, right] = [Math.min(...xs), Math.max(...xs)];
    const [top, bottom] = [Math.min(...ys), Math.max(...ys)];
    const size = Math.max(right - left, bottom - top, 1);
    const side = Math.min(ROOM_AROUND * size, Math.max(width, height));
    // Shifted into the picture, or centred on it where it does not fit.
    const inside = (/** @type {number} */ edge, /** @type {number} */ room) =>
      side > room ? (room - side) / 2 : clamp(edge, 0, room - side);
    return [inside((left + right - side) / 2, width), inside((top + bottom - side) / 2, height), side];
  }
}
