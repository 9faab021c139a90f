/** What the server works out for the open clip: suggestions, odd cycles, and whom to follow. */

import { announce, byId, pause, plural } from "./dom.js";
import { cyclesOf } from "./marks.js";
import { request } from "./request.js";

/** @typedef {import("./types.js").Suggestions} Suggestions */

const POLL_MS = 500;
const QUIET_MS = 400; // after an edit, before the cycles are measured again

export class Assistant {
  /** @type {Suggestions | null} */ offer = null;
  #bench;
  #toldAction;
  #measured = "";
  #timer = 0;
  #turn = 0; // rises with each request for suggestions, so that the newest wins

  /** @param {import("./bench.js").Bench} bench */
  constructor(bench) {
    this.#bench = bench;
    this.#toldAction = bench.opened.annotation.action;
    const { suggestions } = bench.opened;
    if (suggestions) this.#take(suggestions);
    if (suggestions?.state === "waiting") this.#ask();
    this.afterEdit();
  }

  afterEdit() {
    const { action } = this.#bench.editor.work;
    if (action !== this.#toldAction && this.offer?.state !== "off" && this.#bench.opened.suggestions) {
      this.#toldAction = action;
      if (this.offer?.model !== "find-the-rest") this.#ask();
    }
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
    if (!count)
      return announce(
        this.offer?.state === "waiting" ? "The suggestions are not here yet" : "No suggestion to accept",
      );
    const action = editor.work.action || this.guessedAction(items);
    this.#toldAction = action;
    editor.accept(items, { action });
    announce(`Accepted ${plural(count, "mark")}`);
  }

  /** Empty unless some of these are the model's. @param {import("./types.js").Mark[]} items */
  guessedAction(items) {
    return (items.some((item) => item.model === this.offer?.model) && this.offer?.action) || "";
  }

  async findTheRest() {
    const { api, editor, player } = this.#bench;
    this.#turn++;
    this.#take(
      await request("POST", `${api}find-the-rest/`, { marks: editor.work.marks, near: player.target }),
    );
    const found = cyclesOf(editor.items).filter((cycle) => cycle.suggested).length;
    announce(
      found
        ? `Found ${plural(found, "repetition")}. Press A to accept.`
        : "Found no other repetition like it",
    );
  }

  /** Follows the person at this point of the picture from now on. @param {MouseEvent} click */
  async chooseSubject(click) {
    const { api, player, session, signal } = this.#bench;
    const drawing = /** @type {SVGSVGElement} */ (/** @type {unknown} */ (byId("drawing")));
    const { x, y } = new DOMPoint(click.clientX, click.clientY).matrixTransform(
      drawing.getScreenCTM()?.inverse(),
    );
    if (x < 0 || y < 0 || x > player.width || y > player.height)
      return announce("Click inside the picture", true);
    let job = await request("POST", `${api}subject/`, { frame: player.shown, x, y });
    while (["queued", "running"].includes(job.state) && !signal.aborted) {
      announce(`Finding this person's poses: ${Math.round(job.progress * 100)}%. You can go on marking.`);
      await pause(POLL_MS);
      job = await request("GET", `/api/jobs/${job.id}/`);
    }
    if (signal.aborted) return;
    if (job.state !== "done") return announce(job.error || "It was cancelled.", true);
    await session.reload();
    announce("The skeleton now follows this person");
  }

  /** @param {Suggestions} suggestions */
  #take(suggestions) {
    this.offer = suggestions;
    this.#bench.editor.offer(suggestions);
    this.afterEdit();
  }

  async #ask() {
    const { api, signal } = this.#bench;
    const turn = ++this.#turn;
    for (let wait = POLL_MS; ; wait = Math.min(wait * 1.2, 10 * POLL_MS)) {
      /** @type {Suggestions | null} */
      const answer = await request(
        "GET",
        `${api}suggestions/?action=${encodeURIComponent(this.#toldAction)}`,
      ).catch(() => null);
      if (signal.aborted || turn !== this.#turn) return;
      if (answer && answer.state !== "waiting") return this.#take(answer);
      await pause(wait);
    }
  }

  async #findOddCycles() {
    const { api, editor, grid, player, signal } = this.#bench;
    const cycles = cyclesOf(editor.items);
    const spans = cycles.map(({ start, end }) => [start, end]).join();
    if (signal.aborted || !player.track || spans === this.#measured) return;
    this.#measured = spans;
    const marks = editor.items.map(({ kind, frame }) => ({ kind, frame }));
    /** @type {{odd: {start: number, reason: string}[]} | null} */
    const answer = cycles.length
      ? await request("POST", `${api}odd-cycles/`, { marks }).catch(() => null)
      : null;
    if (signal.aborted || spans !== this.#measured) return;
    grid.odd = new Map(answer?.odd.map(({ start, reason }) => [start, reason]));
    this.#bench.refresh();
  }
}
