/** What only a reviewer does: use a labeller's marks, merge them, comment and send back. */

import { decide } from "./decisions.js";
import { ask, field, requiredText } from "./dialogs.js";
import { announce, element } from "./dom.js";
import { placesOf } from "./marks.js";

/** @typedef {import("./bench.js").Bench} Bench */
/** @typedef {import("./types.js").Submission} Submission */

/** @param {import("./types.js").Work} work @param {Submission} submission */
export function isInUse(work, { marks, action_id }) {
  return placesOf(marks) === placesOf(work.marks) && action_id === work.action_id;
}

/** @param {Bench} bench @param {Submission} submission */
export function useSubmission({ editor }, { by, marks, action_id }) {
  editor.change({ marks, action_id });
  announce(`Using the marks of ${by}`);
}

/** @param {Bench} bench */
export function useNextSubmission(bench) {
  const submissions = bench.opened.review?.submissions ?? [];
  const current = submissions.findIndex((one) => isInUse(bench.editor.work, one));
  useSubmission(bench, submissions[(current + 1) % submissions.length]);
}

/** @param {Bench} bench */
export function merge({ editor, opened }) {
  editor.change({ marks: opened.review?.merged ?? editor.work.marks });
  announce("Merged: what both marked met half way, and what only one marked was kept where it fits");
}

/** @param {Bench} bench */
export async function comment(bench) {
  const { api, editor, opened, saver, session, player } = bench;
  player.pause();
  const frame = player.target;
  const submissions = opened.review?.submissions ?? [];
  const names = submissions.map(({ by }) => by);
  const labeller = element("select", {}, ...names.map((name) => new Option(name, name)));
  if (names.length > 1) {
    labeller.prepend(new Option(names.join(" and "), ""));
    labeller.selectedIndex = 0;
  }
  const text = requiredText({ maxLength: 2000, autofocus: true });
  const withEdits = element("input", { type: "checkbox", checked: !isInUse(editor.work, submissions[0]) });
  const fields = [field("To", labeller), field("Comment", text)];
  if (withEdits.checked) fields.push(element("label", {}, withEdits, " Send my edits back with the work"));
  const answers = { send: "Comment and send back", keep: "Only comment", "": "Cancel" };
  const choice = await ask(`Comment on frame ${frame}`, fields, answers);
  if (!choice) return;
  await session.saved();
  const outcome = await decide(bench, `${api}review/comments/`, {
    labeller: labeller.value || undefined,
    frame,
    text: text.value,
    send_back: choice === "send",
    with_edits: withEdits.checked,
    version: saver.version,
  });
  if (!outcome) return;
  if (choice === "keep") return session.reload();
  await session.goOn(`${opened.clip.name} went back to ${labeller.selectedOptions[0].text}`);
}
