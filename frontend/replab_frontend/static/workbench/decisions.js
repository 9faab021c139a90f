/** What ends the work on a clip, or takes it up again. */

import { ask, field } from "./dialogs.js";
import { announce, element, plural } from "./dom.js";
import { cyclesOf, isBound, placesOf, proposedEnd, withMarks } from "./marks.js";
import { request } from "./request.js";

/** @typedef {import("./bench.js").Bench} Bench */

const REASONS = {
  skip: ["Hard to count", "The action is unclear", "The skeleton follows the wrong person"],
  reject: ["No repetitions", "The wrong action", "The person is hidden or cut off", "A copy of another clip"],
};

/** @param {Bench} bench */
export async function submit(bench) {
  const { editor, saver, session, opened } = bench;
  if (!bench.submits) return session.goOn();
  bench.player.pause();
  if (!(await confirmNoMarks(bench)) || !(await closeLastCycle(bench))) return;
  await session.saved();
  const body = { version: saver.version, empty: !editor.work.marks.length, seconds: bench.takeSeconds() };
  const sending = request("POST", `${saver.address}submit/`, body).catch((error) => {
    // Saving on that version again brings up the other side.
    if (error.status === 409) saver.save(editor.work, 0);
    throw error;
  });
  await session.goOn(
    sending.then(
      ({ clip_state }) => `${opened.clip.name} is ${clip_state === "accepted" ? "accepted" : "submitted"}`,
    ),
  );
}

/** @param {Bench} bench */
async function confirmNoMarks({ editor, opened, assistant }) {
  if (editor.work.marks.length || (opened.accepted_count !== null && !opened.accepted_bounds.length))
    return true;
  const open = editor.suggestions;
  const found = plural(cyclesOf(open).length, "repetition");
  const body = [
    open.length
      ? `The ${found} on the timeline are only suggested so far.`
      : "Submitting now says that the count is 0.",
  ];
  const answers = {
    "": "Go back",
    ...(open.length && { accept: "Accept them and submit" }),
    empty: "It has no repetitions",
  };
  const choice = await ask("Nothing is marked", body, answers);
  if (choice === "accept") assistant.accept(open);
  return Boolean(choice);
}

/** A last start with no end would drop that repetition from the count. @param {Bench} bench */
async function closeLastCycle({ editor }) {
  const { marks } = editor.work;
  const [before, last] = [-2, -1].map((place) => marks.filter(isBound).at(place));
  if (last?.kind !== "start") return true;
  const end =
    editor.suggestions.find((item) => isBound(item) && item.frame > last.frame) ??
    proposedEnd(marks, editor.lastFrame);
  const answers = {
    ...(end && { end: `End it on frame ${end.frame}` }),
    ...(before?.kind === "start" && { turn: `Frame ${last.frame} ends the cycle before` }),
    "": "Go back",
  };
  const choice = await ask(
    "The last cycle has no end",
    [`It starts on frame ${last.frame}, and counts only once it ends.`],
    answers,
  );
  if (choice === "end" && end) editor.accept([{ ...end, kind: "end" }]);
  if (choice === "turn") editor.change({ marks: withMarks(marks, [{ ...last, kind: "end" }]) });
  return Boolean(choice);
}

/** @param {Bench} bench @param {"skip" | "reject"} verb */
export async function setAside({ api, opened, session }, verb) {
  const reason = element("input", {
    required: true,
    maxLength: 1000,
    pattern: ".*\\S.*",
    autocomplete: "off",
  });
  reason.setAttribute("list", "reasons");
  const usual = element("datalist", { id: "reasons" }, ...REASONS[verb].map((text) => new Option(text)));
  const [title, effect] =
    verb === "skip"
      ? ["Skip", "It leaves your queue, and your marks stay. Anyone can take it up from the list of clips."]
      : ["Reject", "It stays out of releases, and is locked until someone reopens it."];
  if (
    !(await ask(`${title} this clip`, [effect, field("Reason", reason), usual], { yes: title, "": "Cancel" }))
  )
    return;
  await session.saved();
  const sending = request("POST", `${api}${verb}/`, { reason: reason.value });
  await session.goOn(
    sending.then(() => `${opened.clip.name} is ${verb === "skip" ? "skipped" : "rejected"}`),
  );
}

/** @param {Bench} bench */
export async function reopen({ api, opened, session }) {
  await request("POST", `${api}reopen/`);
  if (session.isReview) return location.assign(`/clips/${opened.clip.id}/`);
  await session.reload();
  announce("Reopened. It stays out of new releases until it is accepted again.");
}

/** @param {Bench} bench */
export async function comment(bench) {
  const { api, opened, session, player } = bench;
  player.pause();
  const frame = player.target;
  const labeller = element(
    "select",
    {},
    ...(opened.review?.submissions ?? []).map(({ by }) => new Option(by, by)),
  );
  const text = element("input", { required: true, maxLength: 2000, pattern: ".*\\S.*", autofocus: true });
  const answers = { send: "Comment and send back", keep: "Only comment", "": "Cancel" };
  const choice = await ask(
    `Comment on frame ${frame}`,
    [field("To", labeller), field("Comment", text)],
    answers,
  );
  if (!choice) return;
  await session.saved();
  const body = { labeller: labeller.value, frame, text: text.value, send_back: choice === "send" };
  const sending = request("POST", `${api}review/comments/`, body);
  if (body.send_back)
    return session.goOn(sending.then(() => `${opened.clip.name} went back to ${body.labeller}`));
  await sending;
  await session.reload();
}

/** @param {Bench} bench */
export function useNextSubmission({ editor, opened }) {
  const submissions = opened.review?.submissions ?? [];
  const mine = placesOf(editor.work.marks);
  const current = submissions.findIndex(({ marks }) => placesOf(marks) === mine);
  const { by, marks, action } = submissions[(current + 1) % submissions.length];
  editor.change({ marks, action });
  announce(`Using the marks of ${by}`);
}

/** @param {Bench} bench */
export function merge({ editor, opened }) {
  editor.change({ marks: opened.review?.merged ?? editor.work.marks });
  announce("Merged: close marks met half way, and the others were all kept");
}
