/** Writes the open clip's state into the page. */

import { byId, element, plural } from "./dom.js";
import { countOf, cyclesOf, isBound, keyOf } from "./marks.js";
import { showBox } from "./pointing.js";
import { isInUse, useSubmission } from "./reviewing.js";

/** @typedef {import("./bench.js").Bench} Bench */

const MOST_NOTES = 30;
const STATE_NAMES = new Map([
  ["todo", "To label"],
  ["draft", "In progress"],
  ["submitted", "In review"],
]);
const SAVE_TEXTS = {
  saved: "Saved",
  saving: "Saving…",
  offline: "No connection: kept in this browser",
  "signed-out": "Signed out: kept in this browser",
  conflict: "Changed elsewhere",
  refused: "Not saved",
};

/** What stays the same while a clip is open. @param {Bench} bench */
export function showClip({ opened, editor, session, unlocked, submits }) {
  const { clip, annotation, may, review } = opened;
  document.title = `${clip.name} · RepLab`;
  byId("clip-name").textContent = byId("clip-name").title = clip.name;
  byId("clip-split").textContent = opened.split;
  const state = annotation.clip_state;
  showClipState(state);
  byId("last-frame").textContent = clip.frame_count ? `/ ${clip.frame_count - 1}` : "";
  for (const link of document.querySelectorAll("a")) {
    if (link.dataset.ofClip) link.href = link.dataset.ofClip.replace("/0/", `/${clip.id}/`);
  }

  const facts = {
    editable: editor.editable,
    unlocked,
    labelling: unlocked && !review,
    reviewing: editor.editable && Boolean(review?.submissions.length),
    merging: editor.editable && (review?.submissions.length ?? 0) > 1,
    reopening: Boolean(annotation.locked) && may.reopen,
    reviewable: may.review && state === "submitted" && !session.isReview,
    working: may.label,
    poses: Boolean(clip.poses),
    video: Boolean(clip.video && clip.poses),
  };
  for (const part of /** @type {NodeListOf<HTMLElement>} */ (document.querySelectorAll("[data-when]"))) {
    part.hidden = !part.dataset.when
      ?.split(" ")
      .every((fact) => facts[/** @type {keyof typeof facts} */ (fact)]);
  }
  byId("submit-text").textContent = !submits ? "Next clip" : review ? "Accept" : "Submit";
  byId("workbench").classList.toggle("no-video", !clip.video);
  for (const button of byId("marking").querySelectorAll("button")) button.disabled = !editor.editable;

  const options = opened.actions.map(({ id, name }) => new Option(name, String(id)));
  const actions = /** @type {HTMLSelectElement} */ (byId("action"));
  actions.replaceChildren(element("option", { value: "", disabled: true }, "Choose the action…"), ...options);
  actions.disabled = !editor.editable;
  byId("standing").textContent = standing(opened);
  byId("standing").hidden = !standing(opened);
  showEmptyStage(opened);
}

/** @param {string} state */
function showClipState(state) {
  const textContent = STATE_NAMES.get(state) ?? state[0].toUpperCase() + state.slice(1);
  Object.assign(byId("clip-state"), { className: `badge ${state}`, textContent });
}

/** @param {import("./types.js").Opened} opened */
function standing({ annotation, note, held_by, may }) {
  const { clip_state: state, locked } = annotation;
  const reason = note && `${state === "rejected" ? "Rejected" : "Skipped"}: ${note}`;
  if (!may.label) return ["You may view this dataset, but not label it.", reason].join(" ");
  const help = may.reopen || may.review ? "" : "A reviewer can do that.";
  if (locked) return [locked, help, reason].filter(Boolean).join(" ");
  if (annotation.state === "returned") return "A reviewer sent this back. W steps through the comments.";
  return held_by.length ? `${held_by.join(" and ")} already took this clip.` : reason;
}

/** @param {import("./types.js").Opened} opened */
export function showEmptyStage({ clip, preparing }) {
  const empty = !clip.frame_count || !(clip.video || clip.poses);
  byId("no-media").hidden = !empty || Boolean(preparing);
  byId("preparing").hidden = !empty || !preparing?.active;
  byId("not-prepared").hidden = !empty || !preparing || preparing.active;
  byId("prepare-error").textContent = preparing?.error ?? "";
  /** @type {HTMLProgressElement} */ (byId("prepare-progress")).value = preparing?.progress ?? 0;
}

/** Runs for every frame, so it does little. @param {Bench} bench */
export function showPosition({ player }) {
  const frame = Math.max(player.shown, 0);
  const counter = /** @type {HTMLInputElement} */ (byId("frame"));
  if (document.activeElement !== counter) counter.value = String(frame);
  const seconds = player.track?.times?.[frame];
  byId("time").textContent = seconds === undefined ? "" : clock(seconds);
  byId("no-pose").hidden = !Number.isNaN(player.track?.curve[frame]);
  byId("workbench").classList.toggle("playing", player.playing);
  byId("loop").ariaPressed = String(Boolean(player.loop));
  /** @type {HTMLSelectElement} */ (byId("speed")).value = String(player.speed);
}

/** @param {number} seconds */
function clock(seconds) {
  const milliseconds = Math.round(seconds * 1000);
  return `${Math.floor(milliseconds / 60_000)}:${((milliseconds % 60_000) / 1000).toFixed(3).padStart(6, "0")}`;
}

/** @param {import("./saver.js").Saver} saver */
export function showSaveState({ state, problem, isStored }) {
  const shown = byId("save-state");
  shown.dataset.state = state;
  shown.title = problem;
  shown.textContent = isStored
    ? SAVE_TEXTS[state]
    : SAVE_TEXTS[state].replace("kept in this browser", "keep this tab open");
  if (state === "refused") shown.append(`: ${problem}`);
  byId("sign-in").hidden = state !== "signed-out";
}

/** What follows from the marks. @param {Bench} bench */
export function showWork(bench) {
  const { editor, opened } = bench;
  const { marks, action_id, box } = editor.work;
  showBox(bench, box);
  /** @type {HTMLSelectElement} */ (byId("action")).value = String(action_id ?? "");
  if (editor.canUndo && ["todo", "skipped"].includes(opened.annotation.clip_state)) showClipState("draft");
  const guess = action_id ? undefined : bench.assistant.guessedAction(editor.suggestions);
  const sentences = guess ?? bench.actionOf(action_id);
  for (const pose of /** @type {const} */ (["pose1", "pose2"])) {
    byId(`${pose}-sentence`).textContent =
      sentences?.[pose] || (sentences ? "Not described in the settings" : "–");
  }
  // Accepted labels keep their count for as long as their cycles are left alone.
  const untouched =
    opened.accepted_count !== null &&
    marks.filter(isBound).map(keyOf).join() === opened.accepted_bounds.join();
  byId("count").textContent = String(untouched ? opened.accepted_count : (countOf(marks) ?? "–"));
  /** @type {HTMLButtonElement} */ (byId("undo")).disabled = !editor.canUndo;
  /** @type {HTMLButtonElement} */ (byId("redo")).disabled = !editor.canRedo;
  showSuggestions(bench, guess?.name ?? "");
  showNotes(bench);
  showSubmissions(bench);
}

/** @param {Bench} bench @param {string} guess */
function showSuggestions({ editor, assistant: { offer } }, guess) {
  const open = editor.suggestions;
  const cycles = cyclesOf(editor.items).filter((cycle) => cycle.suggested);
  const doubtful = cycles.filter((cycle) => cycle.doubtful).length;
  const what = cycles.length ? plural(cycles.length, "repetition") : plural(open.length, "mark");
  const texts = {
    off: "Mark one repetition, then find the rest.",
    waiting: "The model is working out its suggestions…",
    failed: `No suggestions: ${offer?.error}`,
    ready: offer?.marks.length
      ? "No suggestion is left."
      : "The model found none. Mark one, then find the rest.",
  };
  let text = texts[offer?.state ?? "off"];
  if (open.length)
    text = `Suggested: ${what}${guess ? ` of ${guess}` : ""}${doubtful ? `, ${doubtful} doubtful` : ""}`;
  if (open.length === 1 && open[0].kind === "end")
    text = `Suggested: end the last cycle on frame ${open[0].frame}`;
  Object.assign(byId("offer"), { textContent: text, title: offer?.model ?? "" });
  byId("offer").dataset.state = offer?.state ?? "off";
  byId("suggestions").classList.toggle("open", open.length > 0);
  for (const id of ["accept-all", "accept-one", "next-suggestion", "dismiss-all"])
    /** @type {HTMLButtonElement} */ (byId(id)).disabled = !open.length;
}

/** @param {Bench} bench */
function showNotes(bench) {
  const rows = bench.notes.slice(0, MOST_NOTES).map(({ frame, text, by }) => {
    const words = element("span", {}, by ? `${by}: ${text}` : text);
    const link = frame !== null && element("button", { onclick: () => bench.goTo(frame) }, `frame ${frame}`);
    return element("li", { className: by ? "comment" : "" }, words, link || "");
  });
  const more = bench.notes.length - rows.length;
  for (const { frame, text, by } of bench.opened.mended_comments)
    rows.push(element("li", { className: "muted" }, `Earlier, on frame ${frame}, ${by}: ${text}`));
  byId("notes").replaceChildren(
    ...rows,
    ...(more ? [element("li", {}, `and ${plural(more, "more warning")}`)] : []),
  );
  byId("notes").hidden = !rows.length;
}

/** @param {Bench} bench */
function showSubmissions(bench) {
  const rows = (bench.opened.review?.submissions ?? []).map((submission) => {
    const { by, count, action } = submission;
    const inUse = isInUse(bench.editor.work, submission);
    const onclick = () => useSubmission(bench, submission);
    const use = element("button", { disabled: inUse, onclick }, inUse ? "In use" : "Use");
    const said = ` ${count === null ? "gives no count" : `counts ${count}`}, ${action || "no action"}`;
    return element("li", {}, element("span", {}, element("b", {}, by), said), use);
  });
  byId("submissions").replaceChildren(...rows);
}
