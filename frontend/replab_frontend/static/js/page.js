/** Small behaviours that any page can ask for with a `data-` attribute. */

import "./refreshing.js";
import { enableUpload } from "./upload.js";

for (const form of document.forms) {
  if ("upload" in form.dataset) enableUpload(form);
}

document.addEventListener("uploaded", () => document.body.dispatchEvent(new Event("clips-changed")));

document.addEventListener("change", ({ target }) => {
  if (!(target instanceof HTMLInputElement || target instanceof HTMLSelectElement) || !target.form) return;
  if ("submitOnChange" in target.form.dataset) target.form.requestSubmit();
  if (target instanceof HTMLInputElement && target.dataset.tickAll) {
    for (const box of target.form.querySelectorAll("input")) {
      if (box.name === target.dataset.tickAll) box.checked = target.checked;
    }
  }
});

// A second click would do the same thing twice.
document.addEventListener("submit", (event) => {
  const form = /** @type {HTMLFormElement} */ (event.target);
  if (event.defaultPrevented || form.method !== "post") return;
  if (form.ariaBusy) event.preventDefault();
  form.ariaBusy = "true";
});

// The Back button can bring a page back as it was left.
window.addEventListener("pageshow", () => {
  for (const form of document.forms) form.ariaBusy = null;
});
