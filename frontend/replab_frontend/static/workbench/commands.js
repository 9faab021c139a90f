/** Everything that a key or a button does. The list of keys and the buttons' hints are made from this. */

import { reopen, setAside, submit } from "./decisions.js";
import { ask, listBox } from "./dialogs.js";
import { announce, byId, element } from "./dom.js";
import { browseHistory } from "./history.js";
import { comment, merge, useNextSubmission } from "./reviewing.js";

/**
 * @typedef {import("./bench.js").Bench} Bench
 * @typedef {object} Command
 * @property {string[]} keys the first is the one shown
 * @property {string} text
 * @property {(bench: Bench) => unknown} run
 * @property {boolean} [repeats] while its key is held
 * @property {boolean} [edits] so it waits until the picture is the frame that was asked for
 * @property {(bench: Bench) => unknown} [when]
 */

/** @type {(keys: string, text: string, run: Command["run"], options?: Partial<Command>) => Command} */
const command = (keys, text, run, options = {}) => ({ keys: keys.split(" "), text, run, ...options });
const repeats = true;
const edits = true;
const inReview = (/** @type {Bench} */ b) => b.opened.review?.submissions.length;
const toggle = (/** @type {string} */ name) => () => byId("workbench").classList.toggle(name);

/** @type {Record<string, Record<string, Command>>} */
export const GROUPS = {
  Move: {
    play: command("Space", "Play or pause", (b) => (b.player.playing ? b.step(0) : b.player.play())),
    forward: command("→", "One frame on", (b) => b.step(1), { repeats }),
    back: command("←", "One frame back", (b) => b.step(-1), { repeats }),
    leapForward: command("Shift+→", "Ten frames on", (b) => b.step(10), { repeats }),
    leapBack: command("Shift+←", "Ten frames back", (b) => b.step(-10), { repeats }),
    nextMark: command("↓", "Next mark", (b) => b.jump(b.editor.items, 1, "mark"), { repeats }),
    previousMark: command("↑", "Previous mark", (b) => b.jump(b.editor.items, -1, "mark"), { repeats }),
    first: command("Home", "First frame", (b) => b.goTo(0)),
    last: command("End", "Last frame", (b) => b.goTo(b.player.last)),
    typeFrame: command("/", "Type a frame number", () => byId("frame").focus()),
    faster: command("]", "Faster, up to 4×", (b) => b.changeSpeed(1)),
    slower: command("[", "Slower, down to 0.25×", (b) => b.changeSpeed(-1)),
    loop: command("L", "Loop this cycle", (b) => b.toggleLoop()),
    nextNote: command("W", "Next warning or comment", (b) => b.jump(b.notes, 1, "warning", true)),
  },
  Mark: {
    pose1: command("1", "Pose I", (b) => b.mark("pose1"), { edits }),
    pose2: command("2", "Pose II", (b) => b.mark("pose2"), { edits }),
    start: command("S", "Cycle start", (b) => b.mark("start"), { edits }),
    end: command("E", "Cycle end, before a break or last", (b) => b.mark("end"), { edits }),
    later: command(".", "Nudge a frame on", (b) => b.move(b.chosen(), ({ frame }) => frame + 1), {
      edits,
      repeats,
    }),
    earlier: command(",", "Nudge a frame back", (b) => b.move(b.chosen(), ({ frame }) => frame - 1), {
      edits,
      repeats,
    }),
    here: command("M", "Move the selection to this frame", (b) => b.move(b.chosen(), () => b.player.shown), {
      edits,
    }),
    snap: command("T", "Snap to the nearest turning point", (b) => b.snap(b.chosen()), { edits }),
    snapAll: command("Shift+T", "Snap every mark", (b) => b.snap(b.editor.work.marks), { edits }),
    remove: command("X Delete Backspace", "Delete, or dismiss a suggestion", (b) => b.remove(), { edits }),
    undo: command("Ctrl+Z", "Undo", (b) => b.undoOrRedo("undo"), { edits, repeats }),
    redo: command("Ctrl+Y Ctrl+Shift+Z", "Redo", (b) => b.undoOrRedo("redo"), { edits, repeats }),
    action: command("C", "Choose the action", chooseAction, { edits }),
  },
  Suggestions: {
    acceptAll: command("A", "Accept all", (b) => b.assistant.accept(b.editor.suggestions), { edits }),
    nextSuggestion: command(
      "N",
      "Next suggestion",
      (b) => b.jump(b.editor.suggestions, 1, "suggestion", true),
      { repeats },
    ),
    nextDoubt: command("D", "Next doubtful or odd repetition", (b) => b.jump(doubts(b), 1, "doubt", true)),
    acceptOne: command("Y", "Accept this one, and go to the next", acceptOne, { edits }),
    dismissAll: command("Shift+X", "Dismiss all", (b) => b.editor.remove(b.editor.suggestions), { edits }),
    find: command("F", "Find the rest, from one marked repetition", (b) => b.assistant.findTheRest(), {
      edits,
    }),
    subject: command("P", "Follow another person", pickPerson, { edits, when: (b) => b.opened.clip.video }),
    box: command("Shift+P", "Drag a box round what to watch", pickBox, {
      edits,
      when: (b) => b.opened.clip.video,
    }),
  },
  View: {
    zoomIn: command("+ =", "Zoom in, as the wheel does", (b) => b.timeline.zoom(2), { repeats }),
    zoomOut: command("-", "Zoom out", (b) => b.timeline.zoom(0.5), { repeats }),
    zoomFit: command("0", "Show the whole clip", (b) => b.timeline.zoom(0)),
    grid: command("G", "Large grid of repetitions", toggle("large-grid")),
    skeleton: command("O", "Skeleton on or off", toggle("no-skeleton")),
    history: command("H", "History", browseHistory),
    escape: command("Escape", "Drop the selection", escape),
    help: command("?", "These keys", showKeys),
  },
  Finish: {
    submit: command("Enter", "Submit, and open the next clip", submit, { when: (b) => b.opened.may.label }),
    skip: command("K", "Skip, with a reason", (b) => setAside(b, "skip"), {
      when: (b) => b.unlocked && !b.opened.review,
    }),
    reject: command("R", "Reject, with a reason", (b) => setAside(b, "reject"), { when: (b) => b.unlocked }),
    reopen: command("U", "Reopen a locked clip", reopen, {
      when: (b) => b.opened.annotation.locked && b.opened.may.reopen,
    }),
  },
  Review: {
    use: command("V", "Use the next labeller's marks", useNextSubmission, { edits, when: inReview }),
    merge: command("J", "Merge the labellers' marks", merge, { edits, when: inReview }),
    comment: command("B", "Comment on this frame, or send back", comment, { edits, when: inReview }),
  },
};

/** @type {Record<string, Command>} */
export const COMMANDS = Object.assign({}, ...Object.values(GROUPS));

/** @param {Bench} bench */
function doubts({ editor, grid }) {
  const doubtful = editor.items.filter((item) => item.doubtful && item.kind === "start");
  const odd = Array.from(grid.odd.keys(), (frame) => ({ frame }));
  return [...doubtful, ...odd];
}

/** @param {Bench} bench */
function acceptOne(bench) {
  bench.assistant.accept(bench.chosen());
  if (bench.editor.suggestions.length) bench.jump(bench.editor.suggestions, 1, "suggestion", true);
}

/** In a dialog, so that it is plain when keys go to the list and when to the clip. @param {Bench} bench */
async function chooseAction({ editor, opened, player }) {
  if (!opened.actions.length) return announce("This dataset has no actions. An owner adds them in Settings.");
  player.pause();
  const options = opened.actions.map(({ id, name }) => new Option(name, String(id)));
  const list = listBox("Actions", options, "use");
  list.value = String(editor.work.action_id ?? opened.actions[0].id);
  if (!(await ask("Choose the action", [list], { use: "Use it", "": "Cancel" }))) return;
  if (Number(list.value) !== editor.work.action_id) editor.change({ action_id: Number(list.value) });
}

/** @param {Bench} bench */
function pickPerson(bench) {
  bench.player.pause();
  const { classList } = byId("workbench");
  classList.remove("boxing");
  if (classList.toggle("picking")) announce("Click the person to follow, or press Escape");
}

function pickBox() {
  const { classList } = byId("workbench");
  classList.remove("picking");
  if (classList.toggle("boxing")) announce("Drag a box round what repeats. A click takes the box away.");
}

/** @param {Bench} bench */
function escape(bench) {
  byId("workbench").classList.remove("picking", "boxing", "large-grid");
  bench.editor.select([]);
}

/** @param {Bench} bench */
function showKeys(bench) {
  const groups = Object.entries(GROUPS).filter(([title]) => title !== "Review" || bench.opened.review);
  const sections = groups.map(([title, commands]) => {
    const rows = Object.values(commands).flatMap(({ keys, text }) => [
      element("dt", {}, element("kbd", {}, keys[0])),
      element("dd", {}, text),
    ]);
    return element("section", {}, element("h3", {}, title), element("dl", {}, ...rows));
  });
  const body = [element("div", { className: "keys" }, ...sections)];
  return ask("Keys", body, { "": "Close" }, { className: "wide" });
}
