/** One open clip: its player, editor, saver and views, wired together. */

import { Assistant } from "./assistant.js";
import { resolveConflict } from "./dialogs.js";
import { announce, byId, oncePerPaint, plural } from "./dom.js";
import { Editor } from "./editor.js";
import { Grid } from "./grid.js";
import { cyclesOf, KIND_NAMES, nearest } from "./marks.js";
import { showClip, showPosition, showSaveState, showWork } from "./panels.js";
import { Player } from "./player.js";
import { Saver } from "./saver.js";
import { Timeline } from "./timeline.js";
import { countedPart, warningsFor } from "./warnings.js";

/** @typedef {import("./types.js").Mark} Mark */
/** @typedef {import("./warnings.js").Warning & {by?: string}} Note a warning, or a reviewer's comment */

const SPEEDS = [0.25, 0.5, 1, 1.5, 2, 4];
const SELECTION_REACH = 30; // frames that the playhead may stray before a selection is dropped
const SECOND_PRESS_MS = 1000; // so soon after the next clip opens, Submit was meant for the one before
const IDLE_MS = 30_000; // a longer pause is not counted as work

export class Bench {
  /** @type {Note[]} */ notes = [];
  #closing = new AbortController();
  signal = this.#closing.signal;
  #lastActive = performance.now();
  #activeMs = 0;
  #arrival = -Infinity;

  /** @param {import("./session.js").Session} session @param {import("./session.js").Loaded} loaded */
  constructor(session, { opened, media }) {
    const { clip, annotation } = opened;
    this.session = session;
    this.opened = opened;
    this.api = `/api/clips/${clip.id}/`;
    this.saver = new Saver(session.person, session.workAddress(clip.id), annotation);
    /** It can be submitted, skipped or rejected, even with no frames to mark. */
    this.unlocked = opened.may.label && !annotation.locked;
    const editable = this.unlocked && clip.frame_count > 0;
    const recovered = this.saver.recover();
    const work = editable ? { ...annotation, ...recovered } : annotation;
    this.editor = new Editor(work, clip.frame_count - 1, editable);
    const canvas = /** @type {HTMLCanvasElement} */ (byId("picture"));
    this.player = new Player(media, canvas, /** @type {any} */ (byId("drawing")));
    this.timeline = new Timeline(this);
    this.grid = new Grid(this);
    this.assistant = new Assistant(this);

    this.saver.onState = () => {
      if (!this.signal.aborted) showSaveState(this.saver);
    };
    this.saver.onConflict = (theirs, message) => resolveConflict(this, theirs, message);
    this.editor.onEdit = () => this.#edited();
    this.editor.onChange = this.refresh;
    this.player.onTrouble = (reason) => announce(`That frame cannot be fetched. ${reason}`, true);
    this.player.onChange = () => {
      showPosition(this);
      this.timeline.follow();
      this.grid.follow();
    };
    showClip(this);
    showSaveState(this.saver);
    this.#updateNotes();
    this.refresh();
  }

  refresh = oncePerPaint(() => {
    if (this.signal.aborted) return;
    showWork(this);
    this.grid.update();
    this.timeline.paint();
  });

  /**
   * Whether Enter submits, or only goes on. A reopened import has labels to submit, though maybe no frames.
   */
  get submits() {
    const { editor, opened } = this;
    const hasLabels = editor.work.marks.length > 0 || opened.accepted_count !== null;
    return editor.editable || (this.unlocked && hasLabels);
  }

  /** Whether it has only just followed another clip, with no command since. */
  get hasJustOpened() {
    return performance.now() - this.#arrival < SECOND_PRESS_MS;
  }

  noteArrival() {
    this.#arrival = performance.now();
  }

  noteCommand() {
    this.#arrival = -Infinity;
  }

  /** @param {number | null} id */
  actionOf(id) {
    return this.opened.actions.find((action) => action.id === id);
  }

  close() {
    this.#closing.abort();
    this.player.close();
  }

  /** Counts the time since the last key or click as work. */
  noteActivity() {
    const now = performance.now();
    if (now - this.#lastActive < IDLE_MS) this.#activeMs += now - this.#lastActive;
    this.#lastActive = now;
  }

  /** Whole seconds of work that no earlier call has given. */
  takeSeconds() {
    const seconds = Math.round(this.#activeMs / 1000);
    this.#activeMs -= seconds * 1000;
    return seconds;
  }

  /** The frames' times arrive with the curve, and the counted part and the warnings depend on them. */
  afterNewCurve() {
    this.timeline.counted = countedPart(this.opened.source, this.player.track?.times ?? null);
    this.#updateNotes();
    this.player.onChange();
    this.refresh();
  }

  #edited() {
    this.saver.save(this.editor.work, this.takeSeconds());
    this.#updateNotes();
    this.assistant.afterEdit();
  }

  #updateNotes() {
    const warnings = warningsFor(this.editor.work, this.opened, this.player.track?.times ?? null);
    this.notes = [...this.opened.comments, ...warnings];
  }

  /**
   * Selects what is on that frame, also an imported mark past the last one. A selection close by stays, so
   * that it can be moved here.
   * @param {number} frame
   */
  goTo(frame) {
    const { player, editor } = this;
    player.seek(frame);
    const exact = editor.itemsAt(frame);
    const here = exact.length ? exact : editor.itemsAt(player.target);
    const strayed = editor.selection.some((item) => Math.abs(item.frame - player.target) > SELECTION_REACH);
    if (here.length || strayed) editor.select(here);
  }

  /** @param {number} frames */
  step(frames) {
    this.player.pause();
    this.goTo(this.player.target + frames);
  }

  /**
   * The next of these after the playhead, or before it.
   * @param {{frame: number | null}[]} places
   * @param {number} direction 1 for later, or -1 for earlier
   * @param {string} noun
   */
  jump(places, direction, noun, wraps = false) {
    this.player.pause();
    const frames = places.flatMap((place) => place.frame ?? []).sort((a, b) => (a - b) * direction);
    if (!frames.length) return announce(`No ${noun}`);
    const next = frames.find((frame) => (frame - this.player.target) * direction > 0);
    if (next !== undefined) this.goTo(next);
    else if (wraps) this.goTo(frames[0]);
    else announce(`No ${direction > 0 ? "later" : "earlier"} ${noun}`);
  }

  /** @param {number} steps */
  changeSpeed(steps) {
    this.player.setSpeed(SPEEDS[SPEEDS.indexOf(this.player.speed) + steps] ?? this.player.speed);
  }

  toggleLoop() {
    const { player } = this;
    const cycles = cyclesOf(this.editor.items).filter((one) => one.start < player.last);
    const cycle = cycles.find((one) => one.end > player.target) ?? cycles.at(-1);
    if (player.loop) {
      player.loop = null;
      player.pause();
    } else if (cycle) {
      player.loop = [cycle.start, Math.min(cycle.end, player.last)];
      player.play();
    } else {
      return announce("Mark a cycle first");
    }
    player.onChange();
    this.timeline.repaint();
  }

  /** @param {import("./types.js").Kind} kind */
  mark(kind) {
    this.editor.place(kind, this.player.shown);
    announce(`${KIND_NAMES[kind]} on frame ${this.player.shown}`);
  }

  /** The selection, or else what is on this frame. Says so if that is nothing. */
  chosen() {
    const { selection } = this.editor;
    const items = selection.length ? selection : this.editor.itemsAt(this.player.shown);
    if (!items.length) announce("Go to a mark first, with ↑ or ↓");
    return items;
  }

  /** @param {Mark[]} items @param {(item: Mark) => number} destination */
  move(items, destination) {
    if (!items.length) return;
    const frame = destination(items[0]);
    this.editor.select(items);
    if (!this.editor.move(items, destination)) return announce(`It cannot move to frame ${frame}`, true);
    if (!this.player.playing) this.player.seek(frame);
    announce(`${describe(items)} on frame ${frame}`);
  }

  /** Each goes to the nearest turning point of the movement, if that is free. @param {Mark[]} items */
  snap(items) {
    const turns = this.player.track?.turningPoints ?? [];
    if (this.player.track?.curve.length === 0) return announce("The curve is not here yet");
    if (!turns.length) return announce("This clip's movement has no turning point");
    const nearestTurn = (/** @type {Mark} */ item) => nearest(turns, item.frame);
    const shareAFrame = items.every((item) => item.frame === items[0].frame);
    if (shareAFrame) return this.move(items, nearestTurn);
    const snapped = this.editor.moveWhereFree(items, nearestTurn);
    announce(`Snapped ${plural(snapped, "mark")}`);
  }

  remove() {
    const items = this.chosen();
    if (!items.length) return;
    this.editor.remove(items);
    const [{ suggested, frame }] = items;
    announce(`${suggested ? "Dismissed" : "Deleted"}: ${describe(items)} on frame ${frame}`);
  }

  /** @param {"undo" | "redo"} way */
  undoOrRedo(way) {
    const isPossible = way === "undo" ? this.editor.canUndo : this.editor.canRedo;
    if (!isPossible) return announce(`Nothing to ${way}`);
    const frame = this.editor[way]();
    if (frame !== undefined && !this.player.playing) this.player.seek(frame);
    announce(way === "undo" ? "Undone" : "Redone");
  }
}

/** @param {Mark[]} items */
function describe(items) {
  return items.map((item) => KIND_NAMES[item.kind]).join(" and ");
}
