// The wire from the encoder to the decoder, in the Inside tab's diagram.

import { find, h, patch, widgets } from "../core/dom.js";

/** Joins the encoder's last box to the decoder's cross-attention, wherever the layout has put them. @param {Element} stacks */
function wire(stacks) {
  const [frame, from, to] = [stacks, find(stacks, ".stack > :last-child"), find(stacks, ".cross .stop.attention")].map(
    (part) => part.getBoundingClientRect(),
  );
  const scale = frame.width / stacks.clientWidth || 1;
  const [x, top, end, level] = [
    from.left + from.width / 2 - frame.left,
    from.top - frame.top,
    to.left - frame.left,
    to.top + to.height / 2 - frame.top,
  ].map((pixels) => pixels / scale);
  const [high, gutter] = [Math.min(top - 16, level), stacks.clientWidth / 2 - 6];
  patch(find(stacks, ":scope > svg"), [
    h("path", { d: `M${x} ${top}V${high}H${gutter}V${level}H${end - 6}` }),
    h("path.head", { d: `M${end} ${level}l-8 -5v10z` }),
    h("text", { x, y: high - 5 }, "K, V"),
  ]);
}
const resized = new ResizeObserver((entries) => {
  for (const { target } of entries) if (target.clientWidth) wire(target);
});
widgets.wire = (/** @type {Element} */ svg) => svg.parentElement && resized.observe(svg.parentElement);
