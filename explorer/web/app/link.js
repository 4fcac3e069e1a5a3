// Share links. They are made here, from the scene itself, so that a link is of what is on the screen at that moment.

/** @import { Scene, Setup, TraceView } from "../payloads" */

/**
 * With the trace, the defaults that it used are spelled out, so that the link shows the same after they have changed.
 * @type {(scene: Scene, setup: Setup, trace: TraceView | null) => string}
 */
export function linkFragment(scene, setup, trace) {
  const spelled = trace && {
    model: trace.model,
    source: trace.source,
    lanes: scene.lanes.map((lane, index) => ({ ...lane, decoder: trace.lanes[index].decoder })),
    heads: scene.at.heads,
  };
  /** @type {Record<string, unknown>[]} */
  const [now, usual] = [{ ...scene, ...spelled }, { ...setup.scene }];
  // A link without a tab opens on Decode, which is not where the app itself opens.
  const differing = setup.shown.filter(
    (name) => name === "tab" || JSON.stringify(now[name]) !== JSON.stringify(usual[name]),
  );
  const shown = JSON.stringify(Object.fromEntries(differing.map((name) => [name, now[name]])));
  // Chat programs end a link at a bracket or a quotation mark.
  const escaped = encodeURIComponent(shown).replace(/[!'()*]/g, (mark) => `%${mark.charCodeAt(0).toString(16)}`);
  return `#v=${setup.link_version}&scene=${escaped}`;
}
