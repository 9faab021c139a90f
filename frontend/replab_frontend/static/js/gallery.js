/** Draws the gallery's cards as they come into view, and plays the one under the pointer or the focus. */

/**
 * @typedef {{bones: number[][], ears: number[]}} Body
 * @typedef {{poses: number[][][], rate: number, body: Body}} Figure - its points run from 0 to 100
 * @typedef {object} Drawing
 * @property {number} [frames]
 * @property {number[]} [curve]
 * @property {Figure} [figure]
 * @property {number[][]} cycles
 * @property {boolean} suggested
 */

const CURVE_TOP = 1000; // a curve runs from 0 to this, and is below 0 where nobody was found
const CURVE_MARGIN = 100; // above and below it
const HEAD_RADIUS = 4;

/** @type {WeakMap<Element, Figure>} */
const figures = new WeakMap();
const watcher = new IntersectionObserver(
  (entries) => {
    for (const { target, isIntersecting } of entries) {
      if (!isIntersecting) continue;
      watcher.unobserve(target);
      draw(target);
    }
  },
  { rootMargin: "300px" },
);

/** @param {Element} part */
export function showCards(part) {
  for (const card of part.querySelectorAll(".gallery li")) {
    if (card.hasAttribute("data-card")) watcher.observe(card);
    let stop = () => {};
    for (const name of ["pointerenter", "focusin", "pointerleave", "focusout"]) {
      card.addEventListener(name, () => {
        stop();
        if (name === "pointerenter" || name === "focusin") stop = play(card);
      });
    }
  }
}

/** @param {Element} card */
async function draw(card) {
  const response = await fetch(card.getAttribute("data-card") ?? "");
  if (!response.ok || response.redirected) return;
  /** @type {Drawing} */
  const { frames, curve, figure, cycles, suggested } = await response.json();
  const plot = card.querySelector(".curve");
  if (plot && frames && curve) {
    plot.setAttribute("viewBox", `0 ${-CURVE_MARGIN} ${frames} ${CURVE_TOP + 2 * CURVE_MARGIN}`);
    plot.classList.toggle("suggested", suggested);
    const bands = cycles.map(([start, end]) =>
      shape("rect", { x: start, y: -CURVE_MARGIN, width: end - start, height: "100%" }),
    );
    plot.append(...bands, shape("path", { d: curvePath(curve, frames) }));
  }
  if (figure) {
    figures.set(card, figure);
    const picture = shape("svg", { viewBox: "0 0 100 100" });
    picture.append(shape("path", { d: figurePath(figure, 0) }));
    card.querySelector(".picture")?.append(picture);
  }
}

/**
 * @param {Element} card
 * @returns {() => void} what stops it
 */
function play(card) {
  const proxy = card.getAttribute("data-proxy");
  if (proxy) {
    const video = document.createElement("video");
    Object.assign(video, { src: proxy, muted: true, loop: true, autoplay: true, playsInline: true });
    card.querySelector(".picture")?.append(video);
    return () => {
      video.removeAttribute("src");
      video.load(); // ends the download
      video.remove();
    };
  }
  const figure = figures.get(card);
  if (!figure) return () => {};
  let pose = 0;
  const timer = setInterval(() => {
    if (!card.isConnected) clearInterval(timer);
    pose = (pose + 1) % figure.poses.length;
    card.querySelector(".picture path")?.setAttribute("d", figurePath(figure, pose));
  }, 1000 / figure.rate);
  return () => clearInterval(timer);
}

/**
 * @param {number[]} curve
 * @param {number} frames
 */
function curvePath(curve, frames) {
  const steps = curve.map((height, place) => {
    if (height < 0) return "";
    const followsGap = place === 0 || curve[place - 1] < 0;
    return `${followsGap ? "M" : "L"}${(place * frames) / curve.length} ${CURVE_TOP - height}`;
  });
  return steps.join("");
}

/**
 * @param {Figure} figure
 * @param {number} pose
 */
function figurePath({ poses, body }, pose) {
  const joints = poses[pose];
  const bones = body.bones.map(([from, to]) => `M${joints[from]}L${joints[to]}`);
  const [[leftX, leftY], [rightX, rightY]] = body.ears.map((ear) => joints[ear]);
  const topOfHead = [(leftX + rightX) / 2, (leftY + rightY) / 2 - HEAD_RADIUS];
  // An arc that ends almost where it began is a circle.
  const head = `M${topOfHead}a${HEAD_RADIUS} ${HEAD_RADIUS} 0 1 0 0.01 0`;
  return bones.join("") + head;
}

/**
 * @param {string} tag
 * @param {Record<string, string | number>} attributes
 */
function shape(tag, attributes) {
  const element = document.createElementNS("http://www.w3.org/2000/svg", tag);
  for (const [name, value] of Object.entries(attributes)) element.setAttribute(name, String(value));
  return element;
}
