/** Questions that need an answer before work goes on. */

import { announce, byId, element, plural } from "./dom.js";
import { countOf, inOrder, keyOf, withMarks } from "./marks.js";

/** @typedef {import("./bench.js").Bench} Bench */

const FRAMES_LISTED = 8;

/**
 * Gives the chosen answer's name, or "" for Escape. Enter chooses the first, unless the question
 * `interrupts`: a key that was meant for the clip must not answer it.
 * @param {string} title @param {(Node | string)[]} body @param {Record<string, string>} answers
 * @returns {Promise<string>}
 */
export function ask(title, body, answers, { className = "", interrupts = false } = {}) {
  const buttons = Object.entries(answers).map(([value, text], place) => {
    const cancels = value === "";
    const isPrimary = place === 0 && !cancels;
    return element("button", { value, className: isPrimary ? "primary" : "", formNoValidate: cancels }, text);
  });
  const parts = body.map((part) => (typeof part === "string" ? element("p", {}, part) : part));
  const form = element(
    "form",
    { method: "dialog" },
    element("h2", interrupts ? { tabIndex: -1, autofocus: true } : {}, title),
    ...parts,
    element("div", { className: "row" }, ...buttons),
  );
  const dialog = byId("workbench").appendChild(element("dialog", { className, ariaLabel: title }, form));
  dialog.showModal();
  return new Promise((resolve) => {
    dialog.onclose = () => {
      dialog.remove();
      resolve(dialog.returnValue);
    };
  });
}

/** @param {string} label @param {HTMLElement} control */
export function field(label, control) {
  return element("label", { className: "field" }, label, control);
}

/** A text box that takes neither nothing nor only spaces. @param {object} properties */
export function requiredText(properties) {
  return element("input", { required: true, pattern: ".*\\S.*", ...properties });
}

/**
 * An open list for a dialog. Enter in it gives this answer, if there is one.
 * @param {string} label @param {HTMLOptionElement[]} options @param {string} answer
 */
export function listBox(label, options, answer) {
  const list = element("select", { size: 12, ariaLabel: label }, ...options);
  list.onkeydown = (event) => {
    if (event.key !== "Enter" || !answer) return;
    event.preventDefault();
    event.stopPropagation(); // with the dialog closed, the page would take it for Submit
    list.closest("dialog")?.close(answer);
  };
  return list;
}

/** @param {number} marks @param {number | null} count @param {string} action */
export function summary(marks, count, action) {
  return [plural(marks, "mark"), plural(count ?? 0, "cycle"), action].filter(Boolean).join(", ");
}

/**
 * The page is out of date, and nothing more may be done on it.
 * @param {Bench} bench @param {string} title @param {string} message
 */
export async function showAnew(bench, title, message) {
  bench.player.pause();
  bench.editor.editable = false;
  await ask(title, [message], { ok: "Show it as it is now" }, { interrupts: true });
  await bench.session.reload();
}

/**
 * Whichever side is chosen, both are in the history.
 * @param {Bench} bench
 * @param {import("./types.js").Annotation} theirs
 * @param {string} message
 */
export async function resolveConflict(bench, theirs, message) {
  const { editor, opened, saver } = bench;
  if (theirs.locked || theirs.in_review !== opened.annotation.in_review) {
    saver.settle(theirs);
    const title = theirs.locked ? "This clip is locked" : "The marks in review have changed";
    // Not awaited, since loading it anew waits for this save to end.
    showAnew(bench, title, message).catch((error) => announce(error.message, true));
    return;
  }
  bench.player.pause();
  const ours = editor.work;
  const body = [
    `Here: ${describeSide(ours, theirs, bench.actionOf(ours.action_id)?.name ?? "")}`,
    `Elsewhere: ${describeSide(theirs, ours, theirs.action)}`,
    "Whichever you choose, both stay in the history.",
  ];
  const answers = {
    both: "Keep the marks of both",
    ours: "Keep those from here",
    theirs: "Take those from elsewhere",
  };
  let choice = "";
  while (!choice) {
    choice = await ask("These marks were changed elsewhere", body, answers, { interrupts: true });
  }
  const changedActionHere = ours.action_id !== saver.savedAction;
  const keepsOurAction = ours.action_id !== null && (choice === "ours" || changedActionHere);
  const action_id = keepsOurAction ? ours.action_id : theirs.action_id;
  saver.settle(theirs);
  if (choice === "theirs") {
    const { marks, dismissed, example, box } = theirs;
    editor.change({ marks, action_id: theirs.action_id, dismissed, example, box });
  } else {
    editor.change({ marks: choice === "both" ? withMarks(theirs.marks, ours.marks) : ours.marks, action_id });
  }
}

/** @param {import("./types.js").Work} side @param {import("./types.js").Work} other @param {string} action */
function describeSide(side, other, action) {
  const known = new Set(other.marks.map(keyOf));
  const frames = side.marks.filter((mark) => !known.has(keyOf(mark))).map((mark) => mark.frame);
  const listed = frames.slice(0, FRAMES_LISTED).join(", ") + (frames.length > FRAMES_LISTED ? "…" : "");
  const content = summary(side.marks.length, countOf(inOrder(side.marks)), action);
  return frames.length ? `${content}. Frames marked on this side alone: ${listed}.` : `${content}.`;
}
