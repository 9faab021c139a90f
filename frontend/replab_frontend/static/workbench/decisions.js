/** What ends the work on a clip, or takes it up again. */

import { ask, field, requiredText, showAnew } from "./dialogs.js";
import { announce, element, pause, plural } from "./dom.js";
import { countOf, isBound, proposedEnd, suggestedRepetitions, withMarks } from "./marks.js";
import { Refusal, request } from "./request.js";

/** @typedef {import("./bench.js").Bench} Bench */

const RETRY_MS = 1000;
const NO_ANSWER = [0, 502, 503, 504]; // the last three are a proxy's
const SETTING_ASIDE = {
  skip: {
    title: "Skip",
    done: "skipped",
    effect: "It leaves your queue, and your marks stay. Anyone can take it up from the list of clips.",
    reasons: ["Hard to count", "The action is unclear", "The skeleton follows the wrong person"],
  },
  reject: {
    title: "Reject",
    done: "rejected",
    effect: "It stays out of releases, and is locked until someone reopens it.",
    reasons: [
      "No repetitions",
      "The wrong action",
      "The person is hidden or cut off",
      "A copy of another clip",
    ],
  },
};

/**
 * Sends what is safe to send twice, until an answer comes. Gives null if the page was out of date.
 * @param {Bench} bench @param {string} address @param {object} [body]
 */
export async function decide(bench, address, body) {
  for (;;) {
    try {
      return await request("POST", address, body);
    } catch (error) {
      if (!(error instanceof Refusal)) throw error;
      if (error.status === 409) {
        await showAnew(bench, "That was not done", error.message);
        return null;
      }
      if (!NO_ANSWER.includes(error.status)) throw error;
    }
    announce("No answer yet, so this may or may not have gone through. Asking again…", true);
    await pause(RETRY_MS);
  }
}

/** @param {Bench} bench */
export async function submit(bench) {
  const { editor, saver, session, opened } = bench;
  if (!bench.submits) return session.goOn();
  if (bench.hasJustOpened) return announce("This is the next clip, so it was not submitted");
  bench.player.pause();
  if (!(await confirmLeftOut(bench)) || !(await closeLastCycle(bench))) return;
  const { marks, action_id } = editor.work;
  await session.saved();
  const outcome = await decide(bench, `${saver.address}submit/`, {
    version: saver.version,
    marks,
    action_id,
    empty: !marks.length,
    seconds: bench.takeSeconds(),
  });
  if (!outcome) return;
  const done = outcome.clip_state === "accepted" ? "accepted" : "submitted";
  await session.goOn(`${opened.clip.name} is ${done}`);
}

/**
 * Asks whenever repetitions on screen would be left out, or nothing at all is marked. Gives whether to go on.
 * @param {Bench} bench
 */
async function confirmLeftOut({ editor, opened, assistant }) {
  const { marks } = editor.work;
  const leftOut = suggestedRepetitions(editor.items).length;
  const hasOnlyACount = opened.accepted_count !== null && !opened.accepted_bounds.length;
  const hasLabels = marks.length > 0 || hasOnlyACount;
  if (!leftOut && hasLabels) return true;
  const body = leftOut ? describeLeftOut(editor, leftOut) : ["Submitting now says that the count is 0."];
  /** @type {Record<string, string>} */
  const answers = { "": "Go back" };
  if (leftOut) answers.accept = "Accept them and submit";
  answers.without = hasLabels ? "Submit without them" : "It has no repetitions";
  const title = marks.length ? "Some repetitions are not marked" : "Nothing is marked";
  const choice = await ask(title, body, answers);
  if (choice === "accept") assistant.accept(editor.suggestions);
  return Boolean(choice);
}

/** @param {import("./editor.js").Editor} editor @param {number} leftOut */
function describeLeftOut({ items, work }, leftOut) {
  const verb = leftOut > 1 ? "are" : "is";
  const sentences = [`On the timeline, ${plural(leftOut, "repetition")} ${verb} only suggested so far.`];
  const withThem = countOf(items);
  const without = countOf(work.marks) ?? "none";
  if (withThem)
    sentences.push(
      `The count is ${withThem} with the suggestions. Without them, your marks give ${without}.`,
    );
  return sentences;
}

/**
 * A last start with no end would drop that repetition from the count. Gives whether to go on.
 * @param {Bench} bench
 */
async function closeLastCycle({ editor }) {
  const { marks } = editor.work;
  const bounds = marks.filter(isBound);
  const last = bounds.at(-1);
  const before = bounds.at(-2);
  if (last?.kind !== "start") return true;
  const end =
    editor.suggestions.find((item) => isBound(item) && item.frame > last.frame) ??
    proposedEnd(marks, editor.lastFrame);
  /** @type {Record<string, string>} */
  const answers = { "": "Go back" };
  if (end) answers.end = `End it on frame ${end.frame}`;
  if (before?.kind === "start") answers.turn = `Frame ${last.frame} ends the cycle before`;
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
export async function setAside(bench, verb) {
  const { api, opened, session } = bench;
  const { title, done, effect, reasons } = SETTING_ASIDE[verb];
  const reason = requiredText({ maxLength: 1000, autocomplete: "off" });
  reason.setAttribute("list", "reasons");
  const usual = element("datalist", { id: "reasons" }, ...reasons.map((text) => new Option(text)));
  const body = [effect, field("Reason", reason), usual];
  const choice = await ask(`${title} this clip`, body, { yes: title, "": "Cancel" });
  if (!choice) return;
  await session.saved();
  const outcome = await decide(bench, `${api}${verb}/`, { reason: reason.value });
  if (outcome) await session.goOn(`${opened.clip.name} is ${done}`);
}

/** @param {Bench} bench */
export async function reopen(bench) {
  const { api, opened, session } = bench;
  if (!(await decide(bench, `${api}reopen/`))) return;
  if (session.isReview) return location.assign(`/clips/${opened.clip.id}/`);
  await session.reload();
  announce("Reopened. It stays out of new releases until it is accepted again.");
}
