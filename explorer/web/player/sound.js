// Plays the input, or a stretch of it.

import { once, unpack } from "../core/util.js";

/** @import { Sound } from "../payloads" */

/** One for the page, made on the first click. @type {AudioContext | undefined} */
let speaker;
/** @type {AudioBufferSourceNode | undefined} */
let playing;

const samplesOf = once((/** @type {Sound} */ sound) =>
  Float32Array.from(new Int16Array(unpack(sound.samples)), (value) => value / 32768),
);

/** @type {(sound: Sound, seconds?: [number, number]) => void} */
export function playSound(sound, [start, stop] = [0, Infinity]) {
  speaker ??= new AudioContext();
  const buffer = speaker.createBuffer(1, samplesOf(sound).length, sound.rate);
  buffer.copyToChannel(samplesOf(sound), 0);
  playing?.stop();
  playing = Object.assign(speaker.createBufferSource(), { buffer });
  playing.connect(speaker.destination);
  playing.start(0, start, Math.min(stop, buffer.duration) - start);
}
