/** The marks being edited, the suggestions among them, the selection, and undo. */

import { inOrder, keyOf, proposedEnd, slotOf, withMarks } from "./marks.js";
import { stillOpen } from "./suggesting.js";

/** @typedef {import("./types.js").Mark} Mark */
/** @typedef {import("./types.js").Work} Work */

const UNDO_STEPS = 1000;

export class Editor {
  /** @type {Mark[]} marks and open suggestions together */ items = [];
  /** @type {Mark[]} */ selection = [];
  /** @type {Mark[]} */ #offered = [];
  /** @type {Work[]} */ #past = [];
  /** @type {Work[]} */ #future = [];
  /** Called when the work changes, and so needs saving. */
  onEdit = () => {};
  /** Called when anything that is drawn changes. */
  onChange = () => {};

  /** @param {Work} work @param {number} lastFrame @param {boolean} editable */
  constructor({ marks, action_id, dismissed, example, box }, lastFrame, editable) {
    /** @type {Work} */
    this.work = { marks: inOrder(marks), action_id, dismissed, example, box };
    this.lastFrame = lastFrame;
    this.editable = editable;
    this.#derive();
  }

  get suggestions() {
    return this.items.filter((item) => item.suggested);
  }

  get canUndo() {
    return this.#past.length > 0;
  }

  get canRedo() {
    return this.#future.length > 0;
  }

  /** @param {import("./types.js").Suggestions} suggestions */
  offer({ marks, model }) {
    this.#offered = inOrder(marks.map((mark) => ({ ...mark, origin: "accepted", model, suggested: true })));
    this.#derive();
  }

  /** @param {Mark[]} items */
  select(items) {
    this.selection = items;
    this.onChange();
  }

  /** @param {number} frame */
  itemsAt(frame) {
    return this.items.filter((item) => item.frame === frame);
  }

  /** @param {import("./types.js").Kind} kind @param {number} frame */
  place(kind, frame) {
    const there = this.work.marks.find((mark) => mark.kind === kind && mark.frame === frame);
    if (there) return this.select([there]);
    this.selection = [{ kind, frame, origin: "placed", model: "" }];
    this.change({ marks: withMarks(this.work.marks, this.selection) });
  }

  /** Makes marks of suggestions. @param {Mark[]} items @param {Partial<Work>} also */
  accept(items, also = {}) {
    const own = new Map(this.work.marks.map((mark) => [slotOf(mark), mark]));
    // A person's end becomes the next cycle's start, and is still theirs.
    const taken = items
      .filter((item) => item.suggested)
      .map((item) => {
        const source = own.get(slotOf(item)) ?? item;
        return { ...asMark(source), kind: item.kind };
      });
    this.change({ marks: withMarks(this.work.marks, taken), ...also });
  }

  /**
   * Gives false, and moves nothing, if one would leave the clip or land on another mark.
   * @param {Mark[]} items @param {(item: Mark) => number} destination
   */
  move(items, destination) {
    const moving = new Set(items);
    const staying = this.work.marks.filter((mark) => !moving.has(mark));
    const moved = items.map((item) => movedTo(item, destination(item)));
    const taken = new Set(staying.map(slotOf));
    for (const mark of moved) {
      if (mark.frame < 0 || mark.frame > this.lastFrame || taken.has(slotOf(mark))) return false;
      taken.add(slotOf(mark));
    }
    const changed = items.filter((item, place) => item.frame !== moved[place].frame);
    if (!changed.length) return true;
    this.selection = this.selection.map((item) => moved[items.indexOf(item)] ?? item);
    this.change({ marks: inOrder([...staying, ...moved]), dismissed: this.#dismissing(changed) });
    return true;
  }

  /**
   * Moves each that finds its place free, and gives how many did.
   * @param {Mark[]} marks
   * @param {(item: Mark) => number} destination
   */
  moveWhereFree(marks, destination) {
    const taken = new Set(this.work.marks.map(slotOf));
    const free = marks.filter((mark) => {
      const slot = slotOf({ ...mark, frame: destination(mark) });
      const isFree = !taken.has(slot);
      taken.add(slot);
      return isFree;
    });
    this.move(free, destination);
    return free.length;
  }

  /** Deletes marks, and dismisses suggestions. @param {Mark[]} items */
  remove(items) {
    const going = new Set(items);
    this.change({
      marks: this.work.marks.filter((mark) => !going.has(mark)),
      dismissed: this.#dismissing(items),
    });
  }

  /** One step that can be undone. @param {Partial<Work>} changes */
  change(changes) {
    this.#past = [...this.#past, this.work].slice(-UNDO_STEPS);
    this.#future = [];
    this.#become({ ...this.work, ...changes, marks: inOrder(changes.marks ?? this.work.marks) });
  }

  /** Gives the first frame that it changed, if any. */
  undo() {
    return this.#restore(this.#past, this.#future);
  }

  redo() {
    return this.#restore(this.#future, this.#past);
  }

  /**
   * Takes the work from one stack, and leaves the present work on the other.
   * @param {Work[]} from @param {Work[]} to
   */
  #restore(from, to) {
    const before = this.work;
    const after = from.pop();
    if (!after) return undefined;
    to.push(before);
    const added = firstNotIn(after.marks, before.marks);
    this.selection = added ? [added] : [];
    this.#become(after);
    const changed = added ?? firstNotIn(before.marks, after.marks);
    return changed?.frame;
  }

  /** @param {Work} work */
  #become(work) {
    this.work = work;
    this.#derive();
    this.onEdit();
  }

  /** So that a suggestion does not come back when its mark is moved or deleted. @param {Mark[]} items */
  #dismissing(items) {
    const fromModel = items.filter((item) => item.origin === "accepted");
    return [...new Set([...this.work.dismissed, ...fromModel.map(keyOf)])];
  }

  /** Works out the items and the selection anew, from the work and the suggestions. */
  #derive() {
    this.items = this.work.marks;
    if (this.editable) {
      this.items = inOrder([...this.items, ...stillOpen(this.#offered, this.work)]);
      const end = proposedEnd(this.items, this.lastFrame);
      if (end && !this.work.dismissed.includes(keyOf(end))) this.items = inOrder([...this.items, end]);
    }
    const selected = new Set(this.selection.map(keyOf));
    this.select(this.items.filter((item) => selected.has(keyOf(item))));
  }
}

/** @param {Mark[]} marks @param {Mark[]} others */
function firstNotIn(marks, others) {
  const known = new Set(others);
  return marks.find((mark) => !known.has(mark));
}

/** Without what only a suggestion has. @param {Mark} item @returns {Mark} */
function asMark({ kind, frame, origin, model }) {
  return { kind, frame, origin, model };
}

/** @param {Mark} item @param {number} frame @returns {Mark} */
function movedTo(item, frame) {
  if (frame === item.frame) return asMark(item);
  const fromModel = item.origin === "accepted" || item.origin === "adjusted";
  return {
    kind: item.kind,
    frame,
    origin: fromModel ? "adjusted" : "placed",
    model: fromModel ? item.model : "",
  };
}
