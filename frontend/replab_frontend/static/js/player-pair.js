/** Two players in step. Each waits for the other's picture, so neither runs ahead on a slow machine. */

import { clamp } from "../workbench/dom.js";

const LONGEST_STEP = 0.1; // seconds: after a longer wait, the clips go on from where they were

export class PlayerPair {
  speed = 1;
  onChange = () => {};
  /** @type {object | null} new for each call of `play`, so that an earlier call's loop can tell to stop */
  #run = null;

  /**
   * @param {import("../workbench/player.js").Player[]} players
   * @param {number[]} alignment for each frame of the first, the frame of the second
   */
  constructor([first, second], alignment) {
    this.first = first;
    this.second = second;
    this.alignment = alignment;
    first.onChange = second.onChange = () => this.onChange();
  }

  get playing() {
    return this.#run !== null;
  }

  /** Stops on this frame of the first clip. @param {number} frame */
  seek(frame) {
    this.#run = null;
    this.#show(frame);
  }

  async play() {
    const run = {};
    this.#run = run;
    let place = this.first.target < this.first.last ? this.first.target : 0;
    while (this.#run === run) {
      const began = performance.now();
      this.#show(Math.floor(place));
      const arrived = await Promise.all([this.first.arrived(), this.second.arrived()]);
      await new Promise(requestAnimationFrame);
      const seconds = Math.min((performance.now() - began) / 1000, LONGEST_STEP);
      place += seconds * this.first.rate * this.speed;
      const mustStop = arrived.includes(false) || place >= this.first.last;
      if (this.#run === run && mustStop) this.seek(place);
    }
  }

  /** @param {number} frame */
  #show(frame) {
    this.first.seek(frame);
    this.second.seek(this.alignment[clamp(this.first.target, 0, this.alignment.length - 1)]);
  }
}
