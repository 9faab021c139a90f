/** Lists the versions of a clip's marks, shows one on the timeline, and restores it. */

import { ask, listBox, summary } from "./dialogs.js";
import { announce, element, plural } from "./dom.js";
import { inOrder, keyOf } from "./marks.js";
import { request } from "./request.js";

/**
 * @typedef {object} Revision
 * @property {number} id
 * @property {number} version
 * @property {string} event
 * @property {string} created_at
 * @property {string} action
 * @property {number | null} action_id
 * @property {{marks: number, count: number | null}} size
 */

const EVENT_NAMES = new Map([
  ["refused", "Conflicting edit"],
  ["returned", "The reviewer's edits"],
  ["accepted", "Accepted labels"],
]);

/** @param {import("./bench.js").Bench} bench */
export async function browseHistory(bench) {
  const { api, editor } = bench;
  await bench.saver.flush();
  /** @type {Revision[]} */
  const revisions = [];
  const list = listBox("Versions", [], editor.editable ? "restore" : "");
  const preview = element("p", { className: "hint" });
  const older = element("button", { type: "button" }, "Show older ones");
  const current = new Set(editor.work.marks.map(keyOf));
  const report = (/** @type {Error} */ error) => announce(error.message, true);
  let pagesShown = 0;

  async function loadPage() {
    const page = pagesShown + 1;
    const answer = await request("GET", `${api}history/?brief=true&page=${page}`);
    if (page <= pagesShown) return; // a second click asked for it too
    pagesShown = page;
    revisions.push(...answer.results);
    older.hidden = !answer.next;
    for (const { version, event, created_at, size, action } of revisions.slice(list.length)) {
      const name = EVENT_NAMES.get(event) ?? `Version ${version}`;
      const content = summary(size.marks, size.count, action);
      list.add(new Option(`${new Date(created_at).toLocaleString()} · ${name} · ${content}`));
    }
  }

  /** @param {Revision} revision @returns {Promise<import("./types.js").Mark[]>} */
  async function marksOf({ id }) {
    return (await request("GET", `${api}history/?id=${id}`)).results[0].marks;
  }

  async function showChosen() {
    const revision = revisions[list.selectedIndex];
    const marks = await marksOf(revision);
    if (revision !== revisions[list.selectedIndex] || !list.isConnected) return;
    const added = marks.filter((mark) => !current.has(keyOf(mark))).length;
    const removed = current.size + added - marks.length;
    preview.textContent = `Restoring it adds ${plural(added, "mark")} and removes ${removed}.`;
    if (revision.action && revision.action_id !== editor.work.action_id)
      preview.append(` The action becomes ${revision.action}.`);
    bench.timeline.compareWith({ by: "That version", marks: inOrder(marks) });
  }

  list.onchange = () => showChosen().catch(report);
  older.onclick = () => loadPage().catch(report);
  await loadPage();
  if (!revisions.length) return announce("Nothing has been saved on this clip yet");
  list.selectedIndex = 0;
  showChosen().catch(report);
  /** @type {Record<string, string>} */
  const answers = editor.editable ? { restore: "Restore", "": "Close" } : { "": "Close" };
  const choice = await ask("History", [list, preview, older], answers, { className: "history" });
  bench.timeline.compareWith(null);
  if (!choice) return;
  const chosen = revisions[list.selectedIndex];
  editor.change({ marks: await marksOf(chosen), action_id: chosen.action_id ?? editor.work.action_id });
  announce("Restored. Undo takes it back.");
}
