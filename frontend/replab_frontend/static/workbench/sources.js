/** Two ways to turn a frame's number into its picture. Each knows for certain which frame it delivers. */

import { ProxyFile } from "./proxy-file.js";
import { Refusal } from "./request.js";

/**
 * @typedef {VideoFrame | ImageBitmap} Picture
 * @typedef {(frame: number, picture: Picture) => void} Deliver
 * @typedef {DecoderSource | ElementSource} Source
 */

/** WebCodecs, which browsers offer only on HTTPS and localhost. */
export class DecoderSource {
  name = "decoder";
  lanes = 2;
  picturesPerSecond = 60;
  /** @type {VideoDecoder[]} */ #decoders = [];
  #file;
  #deliver;

  /**
   * Throws where this browser cannot decode it.
   * @param {import("./types.js").Clip} clip
   * @param {Deliver} deliver
   */
  static async open(clip, deliver) {
    const file = new ProxyFile(clip.video?.url ?? "");
    const Decoder = VideoDecoder;
    if ((await file.readIndex()) !== clip.frame_count) throw new Error("The proxy's index is not whole.");
    // A hardware decoder stalls while its pictures are held, and they are held here.
    Object.assign(file.config, { hardwareAcceleration: "prefer-software", optimizeForLatency: true });
    if (!(await Decoder.isConfigSupported(file.config)).supported) throw new Error("No H.264 decoder.");
    return new DecoderSource(file, deliver);
  }

  /** @param {ProxyFile} file @param {Deliver} deliver */
  constructor(file, deliver) {
    this.#file = file;
    this.#deliver = deliver;
  }

  /** @param {number} frame */
  groupOf(frame) {
    return this.#file.groupOf(frame);
  }

  /** @param {number} frame @param {number} lane */
  async read(frame, lane) {
    const [first, last] = this.groupOf(frame);
    const samples = await this.#file.samples(first, last);
    // A browser takes back a decoder that has been idle for long.
    if (this.#decoders[lane]?.state !== "configured") {
      const output = (/** @type {VideoFrame} */ picture) => this.#deliver(picture.timestamp, picture);
      this.#decoders[lane] = new VideoDecoder({ output, error: () => {} }); // `flush` reports errors
      this.#decoders[lane].configure(this.#file.config);
    }
    for (const [place, data] of samples.entries()) {
      const type = place === 0 ? "key" : "delta";
      // The frame's number goes in as the timestamp, and so comes out with its picture.
      this.#decoders[lane].decode(new EncodedVideoChunk({ type, timestamp: first + place, data }));
    }
    await this.#decoders[lane].flush();
  }

  close() {
    for (const decoder of this.#decoders) if (decoder?.state === "configured") decoder.close();
  }
}

const SEEK_PATIENCE_MS = 10_000;
const H264 = 'video/mp4; codecs="avc1.42E01E"';
const NO_H264 = "This browser cannot play H.264 video. On Linux, install ffmpeg and start the browser again.";

/** Paused video elements, which work everywhere. A playing one cannot say which frame it shows. */
export class ElementSource {
  name = "element";
  lanes = 4;
  picturesPerSecond = 30;
  /** @type {({element: HTMLVideoElement, presented: number} | undefined)[]} */ #players = [];
  #video;
  #deliver;

  /** @param {import("./types.js").Video} video @param {Deliver} deliver */
  constructor(video, deliver) {
    this.#video = video;
    this.#deliver = deliver;
  }

  /** @param {number} frame */
  groupOf(frame) {
    return [frame, frame];
  }

  /** @param {number} frame @param {number} lane */
  async read(frame, lane) {
    const player = this.#players[lane] ?? this.#newPlayer();
    this.#players[lane] = player;
    try {
      if (player.presented !== frame) await this.#seek(player.element, frame);
      player.presented = frame;
      this.#deliver(frame, await createImageBitmap(player.element));
    } catch {
      this.#drop(lane);
      throw new Refusal(0, player.element.canPlayType(H264) ? null : { detail: NO_H264 });
    }
  }

  #newPlayer() {
    const element = Object.assign(document.createElement("video"), { muted: true, preload: "auto" });
    element.src = this.#video.url;
    return { element, presented: -1 };
  }

  /**
   * `seeked` can come before the picture changes, so this waits for the browser to name the frame.
   * @param {HTMLVideoElement} element @param {number} frame
   */
  #seek(element, frame) {
    const { rate } = this.#video;
    let timer = 0;
    return new Promise((resolve, reject) => {
      const watch = () =>
        element.requestVideoFrameCallback((_, { mediaTime }) => {
          // Chromium names the frame's own time, and Firefox the time that was sought, half a frame on.
          if (Math.floor(mediaTime * rate + 0.25) !== frame) watch();
          else if (element.seeking) element.onseeked = resolve;
          else resolve(null);
        });
      watch();
      element.onerror = reject;
      element.currentTime = (frame + 0.5) / rate;
      timer = setTimeout(reject, SEEK_PATIENCE_MS);
    }).finally(() => clearTimeout(timer));
  }

  /** @param {number} lane */
  #drop(lane) {
    this.#players[lane]?.element.removeAttribute("src");
    this.#players[lane]?.element.load();
    this.#players[lane] = undefined;
  }

  close() {
    for (const lane of this.#players.keys()) this.#drop(lane);
  }
}
