/** Keeps a dataset's list of clips current, without losing a tick, the focus or a click. */

import { showCards } from "./gallery.js";

const SECONDS_BETWEEN_REFRESHES = 0.7;
const form = /** @type {HTMLFormElement} */ (document.getElementById("ticked"));
const parts = [...document.querySelectorAll("[data-live]")];
const shown = new Map(parts.map((part) => [part, contentOf(part)]));
let isStale = false;
let isRefreshing = false;
let isPressed = false;

/** @param {Element} part */
function contentOf(part) {
  // A form's token is masked anew for each page.
  return part.innerHTML.replace(/name="csrfmiddlewaretoken" value="\w+"/g, "");
}

/** A change that arrives during a refresh causes one more, so that the last is never missed. */
async function refresh() {
  isStale = true;
  if (isRefreshing) return;
  isRefreshing = true;
  while (isStale) {
    isStale = false;
    const page = await fetchPage();
    if (page === "later" || isPressed) isStale = true;
    else if (page !== "gone") replaceParts(page);
    await new Promise((resolve) => setTimeout(resolve, SECONDS_BETWEEN_REFRESHES * 1000));
  }
  isRefreshing = false;
}

/** @returns {Promise<Document | "later" | "gone">} */
async function fetchPage() {
  try {
    const response = await fetch(location.href);
    if (response.status >= 500) return "later";
    return response.ok ? new DOMParser().parseFromString(await response.text(), "text/html") : "gone";
  } catch {
    return "later";
  }
}

/** @param {Document} page */
function replaceParts(page) {
  for (const part of parts) replace(part, page.getElementById(part.id));
}

/**
 * @param {Element} part
 * @param {Element | null} fresh
 */
function replace(part, fresh) {
  if (!fresh || contentOf(fresh) === shown.get(part)) return;
  shown.set(part, contentOf(fresh));
  const wasTicked = new Map([...part.querySelectorAll("input")].map((box) => [identityOf(box), box.checked]));
  const focused = part.contains(document.activeElement) ? identityOf(document.activeElement) : null;
  part.replaceChildren(...fresh.childNodes);
  for (const box of part.querySelectorAll("input")) box.checked = wasTicked.get(identityOf(box)) ?? false;
  if (isEverything()) {
    const newBoxes = clipBoxes().filter((box) => !wasTicked.has(identityOf(box)));
    for (const box of newBoxes) box.checked = true;
  }
  const again = [...part.querySelectorAll("a, input, button")].find((each) => identityOf(each) === focused);
  if (again instanceof HTMLElement) again.focus({ preventScroll: true });
  showCards(part);
}

/** @param {Element | null} element */
function identityOf(element) {
  return [element?.tagName, ...["name", "value", "href"].map((name) => element?.getAttribute(name))].join();
}

function clipBoxes() {
  return [...form.querySelectorAll("input")].filter((box) => box.name === "clip");
}

function isEverything() {
  return form.querySelector("[name=everything]:checked") !== null;
}

// "All that match" ticks every box, so that one can be unticked and left out. On the window, to come
// after the listener that ticks a whole page.
window.addEventListener("change", ({ target }) => {
  const everything = form.querySelector("[name=everything]");
  if (!(everything instanceof HTMLInputElement) || !(target instanceof HTMLInputElement)) return;
  if (target === everything) {
    for (const box of clipBoxes()) box.checked = everything.checked;
  } else if (!clipBoxes().some((box) => box.checked)) {
    everything.checked = false;
  }
});

window.addEventListener("pointerdown", () => (isPressed = true));
for (const ended of ["pointerup", "pointercancel", "pointermove", "keydown"]) {
  window.addEventListener(ended, (event) => (isPressed = event instanceof PointerEvent && event.buttons > 0));
}
document.body.addEventListener("clips-changed", refresh);
document.addEventListener("visibilitychange", () => {
  if (!document.hidden) refresh();
});
showCards(form);
