/** A part of the page that refreshes itself must not get in the way of someone who is using it. */

const SCROLLING = "table, [data-keep-scroll]";

/** @type {EventTarget | null} */
let pressed = null;
document.addEventListener("pointerdown", (event) => (pressed = event.target));
for (const ending of ["pointerup", "pointercancel", "contextmenu"]) {
  document.addEventListener(ending, () => (pressed = null));
}

/**
 * A click is lost if its button is replaced between the press and the release.
 * @param {Element} part
 */
function isInUse(part) {
  if (pressed instanceof Node && part.contains(pressed)) return true;
  return part.matches("[data-keep-while-in-use]:has(input:checked, input:focus, select:focus)");
}

/**
 * Only a part that polls is held for a selection, since it alone is sure to catch up.
 * @param {Element} part
 */
function isBeingCopied(part) {
  const selection = getSelection();
  const polls = part.matches("[hx-trigger*='every']");
  return polls && selection?.type === "Range" && part.contains(selection.anchorNode);
}

/**
 * Where the tables in each part had been scrolled to, by the part's id.
 * @type {Map<string, {left: number, top: number}[]>}
 */
const scrolledTo = new Map();

document.addEventListener("htmx:beforeSwap", (event) => {
  /** @type {Element} */
  const part = /** @type {CustomEvent} */ (event).detail.target;
  if (isInUse(part) || isBeingCopied(part)) return event.preventDefault();
  const boxes = [...part.querySelectorAll(SCROLLING)];
  scrolledTo.set(part.id, boxes.map((box) => ({ left: box.scrollLeft, top: box.scrollTop })));
});

document.addEventListener("htmx:afterSwap", ({ target }) => {
  if (!(target instanceof Element) || !target.id) return;
  const places = scrolledTo.get(target.id) ?? [];
  target.querySelectorAll(SCROLLING).forEach((box, index) => box.scrollTo(places[index] ?? {}));
});
