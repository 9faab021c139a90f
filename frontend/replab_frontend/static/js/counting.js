/** The Count pages: going to the result of an upload, and playing from a set or a repetition. */

const form = document.querySelector("form[data-results]");
let uploads = 0;

// A single video leads to its result. Several stay on this page, whose list follows their counts.
form?.addEventListener("uploaded", (event) => {
  uploads += 1;
  if (uploads > 1 || form.querySelector(".uploads li")) return;
  location.assign(`${form.getAttribute("data-results")}${/** @type {CustomEvent} */ (event).detail.id}/`);
});

const video = document.querySelector("video");

document.addEventListener("click", ({ target }) => {
  const from = target instanceof Element && target.closest("[data-from]")?.getAttribute("data-from");
  if (!video || !from) return;
  video.currentTime = Number(from);
  video.play().catch(() => {}); // a pause straight after rejects it, and the person meant that
});

video?.addEventListener("timeupdate", () => {
  const share = video.currentTime / video.duration || 0;
  document.querySelector(".playhead")?.setAttribute("x", `${100 * share}%`);
});
