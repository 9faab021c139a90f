/** Questions that need an answer before work goes on. */

import { announce, byId, element, plural } from "./dom.js";
import { cyclesOf, inOrder, keyOf, withMarks } from "./marks.js";
import { request } from "./request.js";

/** @typedef {import("./bench.js").Bench} Bench */

/**
 * Gives the chosen answer's name, or "" for Escape. Enter chooses the first.
 * @param {string} title @param {(Node | string)[]} body @param {Record<string, string>} answers
 * @returns {Promise<string>}
 */
export function ask(title, body, answers, className = "") {
  const buttons = Object.entries(answers).map(([value, text], place) =>
    element("button", { value, className: place || !value ? "" : "primary", formNoValidate: !value }, text),
  );
  const parts = body.map((part) => (typeof part === "string" ? element("p", {}, part) : part));
  const form = element(
    "form",
    { method: "dialog" },
    element("h2", {}, title),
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

/** @param {import("./types.js").Mark[]} marks */
function summary(marks) {
  return `${plural(marks.length, "mark")}, ${plural(cyclesOf(inOrder(marks)).length, "cycle")}`;
}

/**
 * Whichever side is chosen, both are in the history.
 * @param {Bench} bench
 * @param {import("./types.js").Annotation} theirs
 * @param {string} message
 */
export async function resolveConflict(bench, theirs, message) {
  const { editor, saver } = bench;
  bench.player.pause();
  if (theirs.locked) {
    saver.settle(theirs);
    await ask("This clip is locked", [message], { ok: "Show it as it is now" });
    return void bench.session.reload();
  }
  const ours = editor.work;
  const only = (/** @type {typeof ours} */ side, /** @type {typeof ours} */ other) => {
    const known = new Set(other.marks.map(keyOf));
    const frames = side.marks.filter((mark) => !known.has(keyOf(mark))).map((mark) => mark.frame);
    const listed = `${frames.slice(0, 8).join(", ")}${frames.length > 8 ? "…" : ""}`;
    return `${summary(side.marks)}.${frames.length ? ` Frames marked on this side alone: ${listed}.` : ""}`;
  };
  const body = [
    `Here: ${only(ours, theirs)}`,
    `Elsewhere: ${only(theirs, ours)}`,
    "Whichever you choose, both stay in the history.",
  ];
  const answers = {
    both: "Keep the marks of both",
    ours: "Keep those from here",
    theirs: "Take those from elsewhere",
  };
  let choice = "";
  while (!choice) choice = await ask("These marks were changed elsewhere", body, answers);
  saver.settle(theirs);
  if (choice === "theirs")
    editor.change({ marks: theirs.marks, action: theirs.action, dismissed: theirs.dismissed });
  else editor.change({ marks: choice === "both" ? withMarks(theirs.marks, ours.marks) : ours.marks });
}

/** @param {Bench} bench */
export async function browseHistory(bench) {
  const { editor } = bench;
  await bench.saver.flush();
  /** @type {{version: number, event: string, created_at: string, marks: import("./types.js").Mark[]}[]} */
  const revisions = [];
  const list = element("select", { size: 12, ariaLabel: "Versions" });
  const preview = element("p", { className: "hint" });
  const older = element("button", { type: "button" }, "Show older ones");
  const current = new Set(editor.work.marks.map(keyOf));
  let page = 0;

  async function loadPage() {
    const answer = await request("GET", `${bench.api}history/?page=${++page}`);
    revisions.push(...answer.results);
    older.hidden = !answer.next;
    for (const { version, event, created_at, marks } of revisions.slice(list.length)) {
      const name = { saved: `Version ${version}`, refused: "Conflicting edit", accepted: "Accepted labels" }[
        event
      ];
      list.add(new Option(`${new Date(created_at).toLocaleString()} · ${name} · ${summary(marks)}`));
    }
  }

  list.onchange = () => {
    const { marks } = revisions[list.selectedIndex];
    const added = marks.filter((mark) => !current.has(keyOf(mark))).length;
    const removed = current.size + added - marks.length;
    preview.textContent = `Restoring it adds ${plural(added, "mark")} and removes ${removed}.`;
    bench.timeline.compareWith({ by: "That version", action: "", marks: inOrder(marks) });
  };
  list.onkeydown = (event) => {
    if (event.key !== "Enter" || !editor.editable) return;
    event.preventDefault();
    list.closest("dialog")?.close("restore");
  };
  older.onclick = () => loadPage().catch((error) => announce(error.message, true));
  await loadPage();
  if (!revisions.length) return announce("Nothing has been saved on this clip yet");
  list.selectedIndex = 0;
  list.dispatchEvent(new Event("change"));
  /** @type {Record<string, string>} */
  const answers = editor.editable ? { restore: "Restore", "": "Close" } : { "": "Close" };
  const choice = await ask("History", [list, preview, older], answers, "history");
  bench.timeline.compareWith(null);
  if (!choice) return;
  editor.change({ marks: revisions[list.selectedIndex].marks });
  announce("Restored. Undo takes it back.");
}
