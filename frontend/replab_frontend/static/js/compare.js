/** The page that compares two clips: both in step, the distance plot, and the worst joint lit. */

import { byId, plural } from "../workbench/dom.js";
import { loadMedia, Player } from "../workbench/player.js";
import { request } from "../workbench/request.js";
import { PlayerPair } from "./player-pair.js";

const LEAST_SCALE = 20; // degrees: the plot does not blow up differences that hardly show
const LEAST_LIT = 1; // degrees
const PLAYHEAD_HEIGHT = 200; // degrees: no plot is taller

/**
 * @typedef {{start: number, end: number}} Span
 * @typedef {{distance: number, worst_joint: string, worst_distance: number, worst_frame: number}} Difference
 * @typedef {Span & Difference} Stretch
 * @typedef {object} Comparison
 * @property {number} similarity
 * @property {number} distance
 * @property {string} worst_joint
 * @property {boolean} mirrored
 * @property {{first: Span[], second: Span[]}} skipped
 * @property {Stretch[]} windows
 * @property {number[]} alignment
 */

/**
 * @typedef {object} Setup
 * @property {import("../workbench/types.js").Clip[]} clips
 * @property {string} address
 * @property {Record<string, number[]>} corners each angle's three joints, with its own in the middle
 */

/** @type {Setup} */
const setup = JSON.parse(byId("setup").textContent ?? "");
const figures = [...document.querySelectorAll("figure")];
const scrubber = /** @type {HTMLInputElement} */ (byId("scrubber"));
const speed = /** @type {HTMLSelectElement} */ (byId("speed"));

/** @param {Element} parent @param {string} selector @returns {any} */
const within = (parent, selector) => parent.querySelector(selector);
/** @param {string} joint */
const spoken = (joint) => joint.replace("_", " ");
/** @param {string} joint */
const otherSide = (joint) => joint.replace(/left|right/, (side) => (side === "left" ? "right" : "left"));

/** @param {string} reason */
function showTrouble(reason) {
  Object.assign(byId("trouble"), { textContent: reason, hidden: !reason });
}

/** @param {Span[]} spans */
function framesIn(spans) {
  return spans.reduce((sum, { start, end }) => sum + end - start, 0);
}

/** @param {Comparison} comparison */
function summarise({ similarity, distance, worst_joint, mirrored, skipped }) {
  const sentences = [
    distance
      ? `The joints differ by ${distance.toFixed(1)}° on average, the ${spoken(worst_joint)} most.`
      : "No joint differs.",
  ];
  if (mirrored) sentences.push("The second clip is compared as a mirror image.");
  const first = framesIn(skipped.first);
  const second = framesIn(skipped.second);
  if (first || second) {
    const frames = `${plural(first, "frame")} of the first clip and ${second} of the second`;
    sentences.push(`Skipped for having no pose: ${frames}.`);
  }
  byId("similarity").textContent = `Similarity ${similarity.toFixed(2)}`;
  byId("summary").textContent = sentences.join(" ");
}

/** In frames across and degrees up. @param {Comparison} comparison @param {number} highest */
function plot({ windows, skipped, alignment }, highest) {
  // A multiple of 10 that leaves at least a tenth of the plot above the highest line.
  const top = Math.max(LEAST_SCALE, Math.ceil(highest / 9) * 10);
  /** @param {string} selector @param {string[]} steps */
  const draw = (selector, steps) => within(byId("plot"), selector).setAttribute("d", steps.join(""));
  /** @param {"distance" | "worst_distance"} figure */
  const line = (figure) =>
    windows.map((one, place) => {
      const joined = windows[place - 1]?.end === one.start;
      return `${joined ? "L" : "M"}${one.start} ${-one[figure]}H${one.end}`;
    });
  byId("plot").setAttribute("viewBox", `0 ${-top} ${alignment.length} ${top}`);
  byId("scale").textContent = `${top}°`;
  draw(".worst", line("worst_distance"));
  draw(".mean", line("distance"));
  draw(".skipped-frames", skipped.first.map(({ start, end }) => `M${start} 0V${-top}H${end}V0Z`));
}

/**
 * Lights a joint and the two bones that meet in it.
 * @param {Player} player @param {Element} figure @param {string} joint
 */
function light(player, figure, joint) {
  const joints = player.track?.joints(player.shown) ?? [];
  const corner = joint && joints.length ? setup.corners[joint] : [];
  const points = corner.map((index) => {
    const [x, y] = joints[index];
    return `${x * player.width} ${y * player.height}`;
  });
  within(figure, ".lit").setAttribute("d", points.length ? `M${points.join("L")}` : "");
  within(figure, ".corner").setAttribute("d", points.length ? `M${points[1]}h0` : "");
  within(figure, ".corner").dataset.joint = points.length ? joint : "";
  within(figure, ".number").textContent = `Frame ${Math.max(player.shown, 0)}`;
}

/** @param {PlayerPair} pair @param {Comparison} comparison */
function follow(pair, { windows, skipped, alignment, mirrored }) {
  const { first, second } = pair;
  /** @type {(Stretch | undefined)[]} */
  const windowAt = new Array(alignment.length);
  for (const one of windows) windowAt.fill(one, one.start, one.end);
  for (const gap of skipped.first) windowAt.fill(undefined, gap.start, gap.end);
  pair.onChange = () => {
    const here = windowAt[first.shown];
    const joint = here && here.worst_distance >= LEAST_LIT ? here.worst_joint : "";
    light(first, figures[0], joint);
    light(second, figures[1], mirrored ? otherSide(joint) : joint);
    scrubber.value = String(first.target);
    within(byId("plot"), ".playhead").setAttribute("d", `M${first.target + 0.5} 0V${-PLAYHEAD_HEIGHT}`);
    within(byId("play"), "span").textContent = pair.playing ? "Pause" : "Play";
    const degrees = here?.worst_distance.toFixed(0);
    const difference = joint ? `The ${spoken(joint)} differs by up to ${degrees}° here.` : "";
    byId("here").textContent = here ? difference : "No pose here.";
    if (first.shown === first.target && second.shown === second.target) showTrouble("");
  };
  first.onTrouble = second.onTrouble = showTrouble;
}

/** @param {PlayerPair} pair @param {Stretch} largest */
function listen(pair, largest) {
  const step = (/** @type {number} */ frames) => pair.seek(pair.first.target + frames);
  const toggle = () => (pair.playing ? step(0) : pair.play());
  const showLargest = () => pair.seek(largest.worst_frame);
  const setSpeed = () => (pair.speed = Number(speed.value));
  /** @type {Record<string, () => void>} */
  const keys = { " ": toggle, l: showLargest, arrowleft: () => step(-1), arrowright: () => step(1) };
  scrubber.max = String(pair.first.last);
  scrubber.addEventListener("input", () => pair.seek(scrubber.valueAsNumber));
  speed.addEventListener("change", setSpeed);
  setSpeed(); // a reload keeps the choice
  byId("play").addEventListener("click", toggle);
  byId("largest").addEventListener("click", showLargest);
  document.addEventListener("keydown", (event) => {
    const act = keys[event.key.toLowerCase()];
    if (!act || event.ctrlKey || event.metaKey || event.altKey || event.target === speed) return;
    event.preventDefault();
    act();
  });
}

async function start() {
  const loading = Promise.all(setup.clips.map(loadMedia));
  const [comparison, media] = await Promise.all([request("GET", setup.address), loading]);
  const players = media.map((one, side) => {
    const figure = figures[side];
    return new Player(one, within(figure, "canvas"), within(figure, "svg"));
  });
  const pair = new PlayerPair(players, comparison.alignment);
  /** @type {Stretch[]} */
  const windows = comparison.windows;
  const largest = windows.reduce((a, b) => (b.worst_distance > a.worst_distance ? b : a));
  summarise(comparison);
  plot(comparison, largest.worst_distance);
  follow(pair, comparison);
  listen(pair, largest);
  byId("comparison").hidden = false;
  pair.seek(0);
}

start().catch((error) => {
  byId("similarity").textContent = "The clips were not compared";
  showTrouble(error.message);
});
