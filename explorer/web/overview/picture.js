// The whole Transformer in one picture, drawn from the lane in view.

import { h } from "../core/dom.js";
import { once, range, unpack } from "../core/util.js";
import { headPicker, layerPicker } from "../player/maps.js";
import { KINDS, nameOf, tableOf, weightsOf } from "../player/view.js";
import { drawDecoder } from "./decoder.js";
import { drawEncoder } from "./encoder.js";
import { arrange } from "./geometry.js";
import { drawOutputs } from "./outputs.js";
import { drawRibbons } from "./ribbons.js";
import { label } from "./shapes.js";

/** @import { PageNode, Scene, Spectrogram } from "../payloads" */
/** @import { Child } from "../core/dom.js" */
/** @import { Kind, View } from "../player/view.js" */
/** @typedef {ReturnType<typeof pictureOf>} Picture */
/**
 * @typedef {object} State
 * @property {{ width: number, height: number }} size
 * @property {boolean} live whether there is an Inside tab to open
 * @property {boolean} playing
 * @property {number} [source] the position that is pointed at
 */

const MOST_AT_ONCE = 12; // slots whose attention is drawn together
const bytesOf = once((/** @type {Spectrogram} */ sound) => new Uint8Array(unpack(sound.data)));

/**
 * @param {Scene} scene
 * @param {View} view
 * @param {State} state
 */
function pictureOf({ at: { heads } }, view, state) {
  const tables = Object.fromEntries(KINDS.map((kind) => [kind, tableOf(view, nameOf(kind, heads[kind]))]));
  const sheets = {
    decoder: tables.decoder && weightsOf(view, "decoder", tables.decoder),
    cross: tables.cross && weightsOf(view, "cross", tables.cross),
  };
  const source = state.source ?? tables.cross?.peaks?.[view.slots[view.slot].row] ?? 0;
  const together = view.frame.together && view.slots.length <= MOST_AT_ONCE;
  return {
    view,
    tables,
    source,
    geometry: arrange(view, state.size),
    playing: state.playing,
    others: together ? range(view.slots.length).filter((at) => at !== view.slot) : [],
    /** @type {(kind: "decoder" | "cross", slot: number) => Float32Array} */
    rowOf(kind, slot) {
      const width = kind === "decoder" ? view.room : view.trace.keys.labels.length;
      return sheets[kind]?.subarray(slot * width, (slot + 1) * width) ?? new Float32Array();
    },
    /** What makes a block open its stop in Inside. @param {string} stop */
    opens(stop) {
      const [layer, head] =
        heads[stop.startsWith("encoder") ? "encoder" : stop.includes("cross") ? "cross" : "decoder"];
      const column = Math.min(source, view.trace.queries.labels.length - 1);
      const set = { tab: "inside", inside: { stop, layer, head: Math.max(head, 0), column } };
      return state.live ? { set, role: "button", tabindex: 0 } : {};
    },
  };
}

/** Real controls, laid over the picture. @type {(scene: Scene, picture: Picture) => PageNode[]} */
function pickers({ at: { heads } }, { view, geometry: { encoder, decoder, width } }) {
  /** @type {(right: number, top: number, picker: PageNode) => PageNode} */
  const at = (right, top, picker) => h("span.over", { style: `right:${width - right + 14}px;top:${top}px` }, picker);
  /** @type {[Kind, number, number][]} */
  const blocks = [
    ["encoder", encoder.right, encoder.self[0]],
    ["decoder", decoder.right, decoder.self[0]],
    ["cross", decoder.right, decoder.cross[0]],
  ];
  return [
    at(encoder.right, encoder.top + 4, layerPicker(view, "encoder", heads.encoder, true)),
    at(decoder.right, decoder.top + 4, layerPicker(view, "cross", heads.cross, true)),
    ...blocks.map(([kind, right, top]) => at(right, top + 1, headPicker(view, kind, heads[kind]))),
  ];
}

/** @type {(picture: Picture) => Child} */
function spectrogram({ view: { trace }, geometry: { encoder } }) {
  const [sound, { left, room }] = [trace.sound?.spectrogram, encoder.columns];
  if (!sound) return false;
  const style = `left:${left}px;top:${encoder.strip}px;width:${room * sound.share}px;height:${encoder.tokens[1] - 6 - encoder.strip}px`;
  return h("canvas", { pixels: { values: bytesOf(sound), width: sound.width, top: 255 }, style });
}

/** @type {(scene: Scene, view: View, state: State) => Child[]} */
export function drawPicture(scene, view, state) {
  const picture = pictureOf(scene, view, state);
  const [{ width, height, encoder }, { text }] = [picture.geometry, view.trace];
  const classes = [`lane-${view.lane.family}`, state.playing && "playing", view.current === 0 && "first"];
  return [
    h("div.under", {}, spectrogram(picture)),
    h(
      "svg",
      { width, height, class: classes.filter(Boolean).join(" "), role: "group", "aria-label": text.picture_described },
      drawEncoder(picture),
      drawDecoder(picture, drawRibbons(picture)),
      drawOutputs(picture),
      label("text.soft.halo", encoder.left + 10, encoder.outputs - 7, text.picture_encoded, "encoder"),
    ),
    ...pickers(scene, picture),
  ];
}
