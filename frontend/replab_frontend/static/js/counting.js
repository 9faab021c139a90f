/** A repetition's button plays the counted video from its start. */

const video = document.querySelector("video");

for (const button of document.querySelectorAll("button[data-from]")) {
  button.addEventListener("click", () => {
    if (!video) return;
    video.currentTime = Number(button.getAttribute("data-from"));
    video.play().catch(() => {}); // a pause straight after rejects it, and the person meant that
  });
}
