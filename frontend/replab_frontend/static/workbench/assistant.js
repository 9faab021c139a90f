/** What the server works out for the open clip: suggestions, the curve of a box, and odd cycles. */

import { announce, pause, plural } from "./dom.js";
import { cyclesOf, suggestedRepetitions } from "./marks.js";
import { request } from "./request.js";
import { boxQuery } from "./track.js";

/** @typedef {import("./types.js").Suggestions} Suggestions */
/** @typedef {import("./types.js").Work} Work */

const POLL_MS = 500;
const LONGEST_POLL_MS = 5000;
const QUIET_MS = 400; // after an edit, before the cycles are measured again
/** @type {Suggestions} */
const WAITING = { state: "waiting", model: "", action: "", error: "", marks: [] };

export class Assistant {
  /** @type {Suggestions | null} */ offer = null;
  #bench;
  // What each kind of request was last sent for. An answer to anything else is out of date.
  #asked; // the suggestions' inputs
  /** @type {string | null} the curve's box */ #watched = null;
  #measured = ""; // the cycles that were checked for odd ones
  #timer = 0;

  /** @param {import("./bench.js").Bench} bench */
  constructor(bench) {
    this.#bench = bench;
    const { suggestions, annotation } = bench.opened;
    const { example, box } = bench.editor.work;
    const isAnswered = suggestions?.state !== "waiting" && !example && !box;
    this.#asked = isAnswered ? questionOf({ ...annotation, example, box }) : "";
    if (suggestions) this.#take(isAnswered ? suggestions : WAITING);
    this.afterEdit();
  }

  afterEdit() {
    const { editor, opened } = this.#bench;
    if (opened.suggestions && questionOf(editor.work) !== this.#asked) this.#ask();
    if (boxQuery(editor.work.box) !== this.#watched) this.#watch();
    clearTimeout(this.#timer);
    this.#timer = setTimeout(() => this.#findOddCycles(), QUIET_MS);
  }

  /**
   * The model's guess comes with its marks, for a clip that has no action.
   * @param {import("./types.js").Mark[]} items
   */
  accept(items) {
    const { editor } = this.#bench;
    const count = items.filter((item) => item.suggested).length;
    if (!count) {
      const isWaiting = this.offer?.state === "waiting";
      return announce(isWaiting ? "The suggestions are not here yet" : "No suggestion to accept");
    }
    const action_id = editor.work.action_id ?? this.guessedAction(items)?.id ?? null;
    // The model's own guess is no reason to ask it again.
    if (action_id !== editor.work.action_id) this.#asked = questionOf({ ...editor.work, action_id });
    editor.accept(items, { action_id });
    announce(`Accepted ${plural(count, "mark")}`);
  }

  /** None unless some of these are the model's. @param {import("./types.js").Mark[]} items */
  guessedAction(items) {
    if (!items.some((item) => item.model === this.offer?.model)) return undefined;
    return this.#bench.opened.actions.find(({ name }) => name === this.offer?.action);
  }

  /** What it finds is a new offer, so earlier dismissals do not hide any of it. */
  async findTheRest() {
    const { api, editor, player } = this.#bench;
    const { marks, box } = editor.work;
    const answer = await request("POST", `${api}find-the-rest/`, { marks, box, near: player.target });
    const changes = { example: answer.example, dismissed: [] };
    this.#asked = questionOf({ ...editor.work, ...changes });
    editor.change(changes);
    this.#take(answer);
    const found = suggestedRepetitions(editor.items).length;
    announce(
      found
        ? `Found ${plural(found, "repetition")}. Press A to accept.`
        : "Found no other repetition like it",
    );
  }

  /** @param {Suggestions} suggestions */
  #take(suggestions) {
    this.offer = suggestions;
    this.#bench.editor.offer(suggestions);
    this.afterEdit();
  }

  /** Until the answer is ready, or the question changes. */
  async #ask() {
    const { editor, signal } = this.#bench;
    const question = questionOf(editor.work);
    this.#asked = question;
    for (let wait = POLL_MS; ; wait = Math.min(wait * 1.2, LONGEST_POLL_MS)) {
      const answer = await this.#fetchOffer(editor.work).catch((error) =>
        error.status === 400 ? { ...WAITING, state: "failed", error: error.message } : WAITING,
      );
      if (signal.aborted || question !== this.#asked) return;
      if (answer.state !== "waiting") return this.#take(answer);
      await pause(wait);
    }
  }

  /** @param {Work} work */
  #fetchOffer({ action_id, example, box }) {
    const { api } = this.#bench;
    if (example) return request("POST", `${api}find-the-rest/`, { marks: example, box });
    const action = encodeURIComponent(this.#bench.actionOf(action_id)?.name ?? "");
    return request("GET", `${api}suggestions/?action=${action}${boxQuery(box)}`);
  }

  async #watch() {
    const { editor, player, signal } = this.#bench;
    const query = boxQuery(editor.work.box);
    this.#watched = query;
    const movement = await player.track?.fetchMovement(editor.work.box).catch((error) => {
      announce(`The curve cannot be drawn. ${error.message}`, true);
    });
    if (!movement || signal.aborted || query !== this.#watched) return;
    player.track?.setMovement(movement);
    this.#bench.afterNewCurve();
  }

  async #findOddCycles() {
    const { api, editor, grid, player, signal } = this.#bench;
    const { box } = editor.work;
    const cycles = cyclesOf(editor.items);
    const question = [...cycles.map(({ start, end }) => [start, end]), box].join();
    if (signal.aborted || !player.track || question === this.#measured) return;
    this.#measured = question;
    const marks = editor.items.map(({ kind, frame }) => ({ kind, frame }));
    /** @type {{odd: {start: number, reason: string}[]} | null} */
    const answer = cycles.length
      ? await request("POST", `${api}odd-cycles/`, { marks, box }).catch(() => null)
      : null;
    if (signal.aborted || question !== this.#measured) return;
    grid.odd = new Map(answer?.odd.map(({ start, reason }) => [start, reason]));
    this.#bench.refresh();
  }
}

/** All that suggestions depend on. @param {Work} work */
function questionOf({ action_id, example, box }) {
  return JSON.stringify([example ?? action_id, box]);
}
