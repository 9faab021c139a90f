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
    const needed = /** @type {(keyof typeof facts)[]} */ (part.dataset.when?.split(" "));
    part.hidden = !needed.every((fact) => facts[fact]);
  }
  const verb = review ? "Accept" : "Submit";
  byId("submit-text").textContent = submits ? verb : "Next clip";
  byId("workbench").classList.toggle("no-video", !clip.video);
  for (const button of byId("marking").querySelectorAll("button")) button.disabled = !editor.editable;

  const options = opened.actions.map(({ id, name }) => new Option(name, String(id)));
  const actions = /** @type {HTMLSelectElement} */ (byId("action"));
  const prompt = element("option", { value: "", disabled: true }, "Choose the action…");
  actions.replaceChildren(prompt, ...options);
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
  const setAside = state === "rejected" ? "Rejected" : "Skipped";
  const reason = note ? `${setAside}: ${note}` : "";
  if (!may.label) return ["You may view this dataset, but not label it.", reason].join(" ");
  const help = may.reopen || may.review ? "" : "A reviewer can do that.";
  if (locked) return [locked, help, reason].filter(Boolean).join(" ");
  if (annotation.state === "returned") return "A reviewer sent this back. W steps through the comments.";
  return held_by.length ? `${held_by.join(" and ")} already took this clip.` : reason;
}

/** @param {import("./types.js").Opened} opened */
export function showEmptyStage({ clip, preparing }) {
  const empty = !clip.frame_count || !(clip.video || clip.poses);
  let notice = "no-media";
  if (preparing) notice = preparing.active ? "preparing" : "not-prepared";
  for (const id of ["no-media", "preparing", "not-prepared"]) byId(id).hidden = !empty || id !== notice;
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
  const minutes = Math.floor(milliseconds / 60_000);
  const rest = (milliseconds % 60_000) / 1000;
  return `${minutes}:${rest.toFixed(3).padStart(6, "0")}`;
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
  const action = guess ?? bench.actionOf(action_id);
  const otherwise = action ? "Not described in the settings" : "–";
  byId("pose1-sentence").textContent = action?.pose1 || otherwise;
  byId("pose2-sentence").textContent = action?.pose2 || otherwise;
  // Accepted labels keep their count for as long as their cycles are left alone.
  const untouched =
    opened.accepted_count !== null &&
    marks.filter(isBound).map(keyOf).join() === opened.accepted_bounds.join();
  const count = untouched ? opened.accepted_count : countOf(marks);
  byId("count").textContent = String(count ?? "–");
  /** @type {HTMLButtonElement} */ (byId("undo")).disabled = !editor.canUndo;
  /** @type {HTMLButtonElement} */ (byId("redo")).disabled = !editor.canRedo;
  showSuggestions(bench, guess?.name ?? "");
  showNotes(bench);
  showSubmissions(bench);
}

/** @param {Bench} bench @param {string} guess */
function showSuggestions({ editor, assistant: { offer } }, guess) {
  const open = editor.suggestions;
  const text = open.length ? `Suggested: ${describeOpen(editor, guess)}` : whyNoSuggestions(offer);
  Object.assign(byId("offer"), { textContent: text, title: offer?.model ?? "" });
  byId("offer").dataset.state = offer?.state ?? "off";
  byId("suggestions").classList.toggle("open", open.length > 0);
  for (const id of ["accept-all", "accept-one", "next-suggestion", "dismiss-all"])
    /** @type {HTMLButtonElement} */ (byId(id)).disabled = !open.length;
}

/** @param {import("./editor.js").Editor} editor @param {string} guess */
function describeOpen({ items, suggestions }, guess) {
  const [first] = suggestions;
  if (suggestions.length === 1 && first.kind === "end") return `end the last cycle on frame ${first.frame}`;
  const cycles = cyclesOf(items).filter((cycle) => cycle.suggested);
  const doubtful = cycles.filter((cycle) => cycle.doubtful).length;
  let text = cycles.length ? plural(cycles.length, "repetition") : plural(suggestions.length, "mark");
  if (guess) text += ` of ${guess}`;
  if (doubtful) text += `, ${doubtful} doubtful`;
  return text;
}

/** @param {import("./types.js").Suggestions | null} offer */
function whyNoSuggestions(offer) {
  if (!offer || offer.state === "off") return "Mark one repetition, then find the rest.";
  if (offer.state === "waiting") return "The model is working out its suggestions…";
  if (offer.state === "failed") return `No suggestions: ${offer.error}`;
  if (offer.marks.length) return "No suggestion is left.";
  return "The model found none. Mark one, then find the rest.";
}

/** @param {Bench} bench */
function showNotes(bench) {
  const rows = bench.notes.slice(0, MOST_NOTES).map(({ frame, text, by }) => {
    const words = element("span", {}, by ? `${by}: ${text}` : text);
    const row = element("li", { className: by ? "comment" : "" }, words);
    if (frame !== null) row.append(element("button", { onclick: () => bench.goTo(frame) }, `frame ${frame}`));
    return row;
  });
  const more = bench.notes.length - rows.length;
  for (const { frame, text, by } of bench.opened.mended_comments)
    rows.push(element("li", { className: "muted" }, `Earlier, on frame ${frame}, ${by}: ${text}`));
  if (more) rows.push(element("li", {}, `and ${plural(more, "more warning")}`));
  byId("notes").replaceChildren(...rows);
  byId("notes").hidden = !rows.length;
}

/** @param {Bench} bench */
function showSubmissions(bench) {
  const rows = (bench.opened.review?.submissions ?? []).map((submission) => {
    const { by, count, action } = submission;
    const inUse = isInUse(bench.editor.work, submission);
    const onclick = () => useSubmission(bench, submission);
    const use = element("button", { disabled: inUse, onclick }, inUse ? "In use" : "Use");
    const counted = count === null ? "gives no count" : `counts ${count}`;
    const said = ` ${counted}, ${action || "no action"}`;
    return element("li", {}, element("span", {}, element("b", {}, by), said), use);
  });
  byId("submissions").replaceChildren(...rows);
}
