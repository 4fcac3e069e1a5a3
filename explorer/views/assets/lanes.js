// A lane: what the decoder reads and writes in this pass, and the alternatives for the selected slot.

function slotColumn(view, slot, at, rows) {
  if (!slot) return h("div.slot.empty", {}, h("span.chip"), h("span.chip"));
  const { index, frameIndex: frame, hypothesisIndex: hypothesis } = view;
  const attributes = {
    set: { lane: index, [`picks.${index}`]: { frame, hypothesis, slot: at } },
    act: "hear",
    "aria-pressed": String(at === view.slot),
    "data-token": `lane${index}:${at}`,
    title: slot.caption,
  };
  return h(
    `button.slot.${slot.mark}`, attributes,
    h(`span.chip.read.${slot.blank ? "blank" : ""}`, {}, slot.read),
    h(`span.chip.written.${slot.repeat ? "repeat" : ""}`, { style: `--share:${slot.shade}` }, slot.written),
    rows.expected && h("span.chip.expected", {}, slot.expected ?? ""),
    rows.loss && h("span.chip.loss", {}, slot.loss),
  );
}

// The change of state that puts `token` (an id, typed text, or null for a blank) into the selected slot.
function editOf(state, view, token) {
  const hand = `lanes.${view.index}.hand`;
  const common = { lane: view.index, picks: [null, null] };
  if (view.frame.edit === "prefix") {
    return { ...common, [`${hand}.prefix`]: [...view.slots.slice(0, view.slot).map((slot) => slot.token), token], step: 9999 };
  }
  const after = view.frameIndex + 1;
  const earlier = (state.lanes[view.index].hand?.edits ?? []).filter(([when, slot]) => when < after || (when === after && slot !== view.slot));
  return { ...common, [hand]: { length: view.slots.length, edits: [...earlier, [after, view.slot, token]] }, step: after + 1 };
}

function alternatives(trace, state, view) {
  const slot = view.slots[view.slot];
  const editable = trace.live && view.frame.edit && slot.mark !== "discarded";
  const hint = view.frame.edit === "pin" ? trace.text.pin_hint : trace.text.force_hint;
  const bar = (share, selector) => share != null && h(selector, { style: `--share:${share}` });
  const choices = slot.bars.map((choice) =>
    h(
      "button.choice", editable ? { set: editOf(state, view, choice.token), title: hint } : { disabled: true },
      h("b", {}, choice.label), h("span.bars", {}, bar(choice.share, "span.bar"), bar(choice.second, "span.bar.second")), choice.text,
    ),
  );
  const typed = h("input.typed", { value: "", placeholder: trace.text.type, "aria-label": hint, title: hint });
  return h(
    "div.wraps.alternatives", {}, ...choices,
    editable && h("form", { act: "typed", args: view.index }, typed),
    editable && view.frame.edit === "pin" && h("button.small", { set: editOf(state, view, null) }, trace.text.blank),
  );
}

function laneCard(trace, state, view) {
  const { lane, frame, slots, done } = view;
  const rows = { expected: slots.some((slot) => slot.expected), loss: slots.some((slot) => slot.loss) };
  const sides = [trace.text.reads, trace.text.writes, rows.expected && frame.expected, rows.loss && trace.text.loss];
  const columns = range(roomOf(view)).map((at) => slotColumn(view, slots[at], at, rows));
  const branches = lane.frames.slice(0, view.current + 1).flatMap((earlier) => earlier.branches);
  const depth = Math.max(...lane.frames.map((each) => each.hypotheses.length));
  const tree = h("div.tree", { style: `--depth:${depth}`, "data-last": done }, ...branches);
  return h(
    `section.card.lane.lane${view.index}`, { "aria-label": lane.name, "data-active": view.index === state.lane, "data-done": done },
    h("header", {}, ...lane.header, h("span.status", {}, lane.frames[view.current].status)),
    h(
      "div.rows", {},
      h("div.sides", {}, ...sides.filter(Boolean).map((text) => h("span.side", {}, text))),
      h(`div.slots.${columns.length <= 20 ? "wrapped" : ""}`, {}, ...columns),
      h("span.side", {}, frame.together ? fill(trace.text.slot, { number: view.slot + 1 }) : trace.text.top),
      alternatives(trace, state, view),
      ...(branches.length ? [h("span.side", {}, trace.text.tree), tree] : []),
      ...frame.candidates,
      ...lane.footer,
    ),
  );
}

// What cannot be said in nodes: which hypothesis is pressed, and keeping it and the selected slot in sight.
function settleLane(element, view) {
  const chosen = `${view.frameIndex}.${view.hypothesisIndex}`;
  element.querySelectorAll("[data-pick]").forEach((button) => button.setAttribute("aria-pressed", button.dataset.pick === chosen));
  for (const part of element.querySelectorAll('.slot[aria-pressed="true"], .branch[aria-pressed="true"]')) {
    const strip = part.parentElement;
    strip.scrollLeft = clamp(strip.scrollLeft, part.offsetLeft + part.offsetWidth + 24 - strip.clientWidth, part.offsetLeft - 24);
  }
}
