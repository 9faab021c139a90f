/** Gets every edit to the server. Until the server has it, it waits in this browser's storage. */

import { pause } from "./dom.js";
import { KIND_ORDER } from "./marks.js";
import { Refusal, request } from "./request.js";

/** @typedef {import("./types.js").Work} Work */
/** @typedef {import("./types.js").Annotation} Annotation */
/** @typedef {"saved" | "saving" | "offline" | "signed-out" | "conflict" | "refused"} SaveState */
/**
 * @typedef {object} Unsent
 * @property {string} address
 * @property {number} version the one that the work was made on
 * @property {string} inReview the submissions that a reviewer's work was made on
 * @property {Work} work
 * @property {string[]} lineage fingerprints of every state that the work has grown out of since
 * @property {number} seconds
 * @property {number} time
 * @property {boolean} [conflicts]
 */

const GAP_MS = 250; // between saves, so that a held key makes few versions
const LOOK_AGAIN_MS = 25; // during that gap, since a flush cuts it short
const RETRY_MS = 1000;
const THIS_PAGE = Math.random().toString(36).slice(2);

export class Saver {
  /** @type {SaveState} */ state = "saved";
  problem = "";
  /** Whether unsent work would outlive the tab. */
  isStored = true;
  onState = () => {};
  /** It must call `settle`. @type {(theirs: Annotation, message: string) => Promise<void>} */
  onConflict = async () => {};
  /** @type {Unsent | null} */ #unsent = null;
  /** @type {Promise<void> | null} */ #sending = null;
  /** @type {((saved: boolean) => void)[]} */ #waiting = [];
  /** @type {Unsent | null} */ #onItsWay = null;
  #key; // in the browser's storage
  #base; // the fingerprint of what the server holds
  #inReview;
  #lastSent = -Infinity;

  /** @param {string} person @param {string} address @param {Annotation} annotation */
  constructor(person, address, annotation) {
    this.person = person;
    this.address = address;
    this.version = annotation.version;
    this.#base = fingerprint(annotation);
    this.#inReview = annotation.in_review;
    /** The action as the server last had it from this page. */
    this.savedAction = annotation.action_id;
    this.#key = `${prefix(person)}${address}${THIS_PAGE}`;
  }

  /** Takes over what an earlier page on this clip could not send, and gives that work. */
  recover() {
    const newest = stored(this.person).findLast(([, one]) => one.address === this.address);
    if (!newest) return null;
    const [key, unsent] = newest;
    localStorage.removeItem(key);
    if (fingerprint(unsent.work) === this.#base) return null;
    const followsOn = unsent.inReview === this.#inReview && unsent.lineage.includes(this.#base);
    // Otherwise the server has other work by now, and the old version makes the save conflict.
    if (!followsOn) this.version = unsent.version;
    this.#hold({ ...unsent, version: this.version });
    return unsent.work;
  }

  /** @param {Work} work @param {number} seconds of work since the last call */
  save(work, seconds) {
    this.#hold({
      address: this.address,
      version: this.version,
      inReview: this.#inReview,
      work,
      lineage: [...(this.#unsent?.lineage ?? [this.#base]), fingerprint(work)],
      seconds: (this.#unsent?.seconds ?? 0) + seconds,
      time: Date.now(),
    });
  }

  /** Resolves with whether the server now has everything. @returns {Promise<boolean>} */
  flush() {
    if (!this.#sending) return Promise.resolve(!this.#unsent);
    return new Promise((resolve) => this.#waiting.push(resolve));
  }

  /** For a tab that is closing: sends what still waits for its turn. */
  sendNow() {
    if (!this.#unsent || this.#unsent === this.#onItsWay) return;
    // Behind a save that is on its way it is refused, but the history and this browser both keep it.
    put({ ...this.#unsent, version: this.version }).catch(() => {});
  }

  /** Ends a conflict: from here on, work is made on their version. @param {Annotation} theirs */
  settle(theirs) {
    this.version = theirs.version;
    this.#base = fingerprint(theirs);
    this.savedAction = theirs.action_id;
    this.#store(null);
  }

  /** @param {Unsent} unsent */
  #hold(unsent) {
    this.#store(unsent);
    if (this.state === "saved" || this.state === "refused") this.#report("saving");
    this.#sending ??= this.#sendAll();
  }

  /** @param {Unsent | null} unsent */
  #store(unsent) {
    this.#unsent = unsent;
    try {
      if (unsent) localStorage.setItem(this.#key, JSON.stringify(unsent));
      else localStorage.removeItem(this.#key);
      this.isStored = true;
    } catch {
      this.isStored = false; // full or forbidden: the page then asks before it closes
    }
  }

  async #sendAll() {
    await null; // so that `#sending` is set before this can end
    while (this.#unsent && this.state !== "refused") {
      const early = this.#lastSent + GAP_MS - performance.now();
      if (early > 0 && !this.#waiting.length) await pause(Math.min(early, LOOK_AGAIN_MS));
      else await this.#send(this.#unsent).catch((error) => this.#handle(error));
    }
    this.#sending = null;
    if (!this.#unsent) this.#report("saved");
  }

  /** @param {Unsent} sent */
  async #send(sent) {
    this.#lastSent = performance.now();
    this.#onItsWay = sent;
    const answer = await put({ ...sent, version: this.version }).finally(() => (this.#onItsWay = null));
    this.version = answer.version;
    this.#base = fingerprint(sent.work);
    this.savedAction = sent.work.action_id;
    const newer = this.#unsent;
    if (!newer || newer === sent) return this.#store(null);
    const lineage = newer.lineage.slice(sent.lineage.length - 1); // from the work that was just saved
    // The stored copy can stay: its longer lineage covers this save.
    this.#unsent = { ...newer, version: this.version, lineage, seconds: newer.seconds - sent.seconds };
    this.#report("saving");
  }

  /** @param {unknown} error */
  async #handle(error) {
    if (!(error instanceof Refusal)) throw error;
    /** @type {Annotation | undefined} */
    const theirs = error.body?.current;
    if (theirs && this.#unsent && isOurs(theirs, this.#unsent)) {
      this.version = theirs.version;
    } else if (theirs) {
      this.#report("conflict", error.message);
      await this.onConflict(theirs, error.message);
      this.#report("saving");
    } else if ([400, 403, 404].includes(error.status) && !isSignedOut(error)) {
      this.#report("refused", error.message);
    } else {
      this.#report(isSignedOut(error) ? "signed-out" : "offline", error.message);
      await pause(RETRY_MS);
    }
  }

  /** @param {SaveState} state */
  #report(state, problem = "") {
    this.state = state;
    this.problem = problem;
    if (state !== "saving") {
      for (const resolve of this.#waiting.splice(0)) resolve(state === "saved");
    }
    this.onState();
  }
}

/**
 * Sends what earlier pages left unsent. What conflicts waits until its clip is opened.
 * @param {string} person
 */
export async function sendLeftovers(person) {
  for (const [key, unsent] of stored(person)) {
    if (key.endsWith(THIS_PAGE) || unsent.conflicts) continue;
    const before = localStorage.getItem(key);
    const outcome = await sendLeftover(unsent);
    if (localStorage.getItem(key) !== before) continue; // its page is still open, and has moved on
    if (outcome === "kept") localStorage.removeItem(key);
    if (outcome === "conflicts") localStorage.setItem(key, JSON.stringify({ ...unsent, conflicts: true }));
  }
}

/** @param {Unsent} unsent @returns {Promise<"kept" | "conflicts" | "later">} */
async function sendLeftover(unsent) {
  try {
    /** @type {Annotation} */
    const theirs = await request("GET", unsent.address);
    if (fingerprint(theirs) === fingerprint(unsent.work)) return "kept";
    await put(isOurs(theirs, unsent) ? { ...unsent, version: theirs.version } : unsent);
    return "kept";
  } catch (error) {
    const { status, body } = /** @type {Refusal} */ (error);
    if (status === 404 || body?.current?.locked) return "kept"; // its clip is gone, or the history has it
    return status === 409 || status === 400 ? "conflicts" : "later";
  }
}

/** Signing in again also mends a refused CSRF token. @param {Refusal} refusal */
function isSignedOut({ status, message }) {
  return status === 401 || message.startsWith("CSRF");
}

/** @param {Unsent} unsent */
function put({ address, version, work, seconds }) {
  return request("PUT", address, { ...work, version, seconds });
}

/**
 * The server holds a save of ours whose answer was lost, so going on overwrites nobody.
 * @param {Annotation} theirs
 * @param {Unsent} unsent
 */
function isOurs(theirs, unsent) {
  if (theirs.locked || theirs.in_review !== unsent.inReview) return false;
  return unsent.lineage.includes(fingerprint(theirs));
}

/**
 * The same for the same marks in any order. It is made here, since plain HTTP has no `crypto.subtle`.
 * @param {Work} work
 */
function fingerprint({ marks, action_id }) {
  let sum = 0;
  for (const { kind, frame } of marks) {
    // Each mark's number is scrambled, with MurmurHash3's factors, so that other marks give another sum.
    let mixed = frame * 4 + KIND_ORDER[kind] + 1;
    for (const factor of [0x85ebca6b, 0xc2b2ae35]) mixed = Math.imul(mixed ^ (mixed >>> 15), factor);
    sum += (mixed ^ (mixed >>> 16)) >>> 0;
  }
  return `${marks.length}:${sum}:${action_id}`;
}

/** @param {string} person */
function prefix(person) {
  return `replab:unsent:${person}:`;
}

/** Oldest first. @param {string} person @returns {[string, Unsent][]} */
function stored(person) {
  const own = Object.entries(localStorage).filter(([key]) => key.startsWith(prefix(person)));
  return own
    .map(([key, text]) => /** @type {[string, Unsent]} */ ([key, JSON.parse(text)]))
    .sort(([, a], [, b]) => a.time - b.time);
}
