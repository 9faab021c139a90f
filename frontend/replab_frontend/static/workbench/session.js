/** Goes from clip to clip without leaving the page, with the next one loaded ahead. */

import { Bench } from "./bench.js";
import { announce, byId, pause } from "./dom.js";
import { showEmptyStage } from "./panels.js";
import { loadMedia } from "./player.js";
import { Refusal, request } from "./request.js";

/** @typedef {import("./types.js").Opened} Opened */
/** @typedef {{opened: Opened, media: import("./player.js").Media}} Loaded */

const POLL_MS = 1000;

export class Session {
  /** @type {Bench | null} */ bench = null;
  /** @type {{clip: string, media: Promise<import("./player.js").Media>} | null} */ #ahead = null;

  /** @param {{dataset: number, isReview: boolean, person: string}} start */
  constructor({ dataset, isReview, person }) {
    this.dataset = dataset;
    this.isReview = isReview;
    this.person = person;
  }

  /** @param {number} clipId */
  workAddress(clipId) {
    return `/api/clips/${clipId}/${this.isReview ? "review" : "annotation"}/`;
  }

  /** @param {Opened} opened */
  async open(opened, frame = 0) {
    const media = await this.#mediaOf(opened.clip);
    const page = byId("workbench");
    const speed = this.bench?.player.speed ?? 1;
    delete page.dataset.ready;
    page.classList.remove("picking", "boxing");
    this.bench?.close();
    const bench = new Bench(this, { opened, media });
    this.bench = bench;
    page.dataset.clip = String(opened.clip.id);
    bench.player.speed = speed;
    bench.goTo(frame);
    this.#afterOpening(bench);
  }

  /** Shows the open clip as the server now has it. */
  async reload() {
    const { bench } = this;
    if (!bench) return;
    let { opened } = bench;
    let work;
    // Marks that are placed while this loads must be in what it loads.
    do {
      work = bench.editor.work;
      await this.saved();
      opened = await this.#fetch(opened.clip.id);
      await this.#loadAhead(opened.clip);
    } while (work !== bench.editor.work);
    if (bench === this.bench) await this.open(opened, bench.player.target);
  }

  /** Throws unless the server has every edit. */
  async saved() {
    const saver = this.bench?.saver;
    if (saver && !(await saver.flush()))
      throw new Error(`Your marks are not on the server yet. ${saver.problem}`);
  }

  /**
   * Opens the next clip, or the Labelling page if none is left.
   * @param {string} [done] what has just succeeded, and stays true if the next clip cannot be fetched
   */
  async goOn(done) {
    try {
      const next = await this.#next({ lease: true });
      if (!next) return location.assign(`/datasets/${this.dataset}/labelling/`);
      await this.open(next);
      history.pushState(null, "", `/clips/${next.clip.id}/${this.isReview ? "review/" : ""}`);
    } catch (error) {
      if (!done || !(error instanceof Refusal)) throw error;
      throw new Error(`${done}, but the next clip could not be opened. ${error.message}`);
    }
    this.bench?.noteArrival();
    if (done) announce(done);
  }

  /** @param {Bench} bench */
  async #afterOpening(bench) {
    while (!(await bench.player.arrived())) {
      if (bench.signal.aborted) return;
    }
    byId("workbench").dataset.ready = "";
    if (bench.opened.preparing) return this.#watchPreparing(bench);
    if (!bench.editor.editable) return;
    const next = await this.#next({ lease: false }).catch(() => null);
    if (next && !bench.signal.aborted) this.#loadAhead(next.clip).catch(() => {});
  }

  /** @param {Bench} bench */
  async #watchPreparing(bench) {
    let { opened } = bench;
    while (opened.preparing) {
      showEmptyStage(opened);
      await pause(POLL_MS);
      const answer = await this.#fetch(opened.clip.id).catch((error) => error);
      if (bench.signal.aborted) return;
      // A video that turns out to be broken takes its clip with it, and the list says why.
      if (answer.status === 404) return location.assign(`/datasets/${this.dataset}/`);
      if (!(answer instanceof Error)) opened = answer;
    }
    await this.reload();
  }

  /** @param {{lease: boolean}} how @returns {Promise<Opened | null>} */
  async #next({ lease }) {
    const address = `/api/datasets/${this.dataset}/${this.isReview ? "next-review" : "next-clip"}/`;
    const { clip } = await request("POST", address, { after: this.bench?.opened.clip.id, lease });
    return clip ? this.#fetch(clip) : null;
  }

  /** @param {number} clipId @returns {Promise<Opened>} */
  #fetch(clipId) {
    return request("GET", `${this.workAddress(clipId)}workbench/`);
  }

  /** @param {import("./types.js").Clip} clip */
  #loadAhead(clip) {
    if (this.#ahead?.clip === JSON.stringify(clip)) return this.#ahead.media;
    this.#ahead?.media.then(({ frames }) => frames?.close()).catch(() => {});
    const ahead = { clip: JSON.stringify(clip), media: loadMedia(clip) };
    this.#ahead = ahead;
    ahead.media.catch(() => {
      if (this.#ahead === ahead) this.#ahead = null;
    });
    return ahead.media;
  }

  /** @param {import("./types.js").Clip} clip */
  #mediaOf(clip) {
    const media = this.#loadAhead(clip);
    this.#ahead = null;
    return media;
  }
}
