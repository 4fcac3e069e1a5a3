// Which slot and which heads are in view, and the heatmap specs that follow from that.

const KINDS = ["encoder", "decoder", "cross"];
const MEAN = -1;

// What lane `index` shows at the current step: the user's pick, or else what the pass is about.
function viewOf(trace, state, index) {
  const lane = trace.lanes[index];
  const current = Math.min(state.step, lane.frames.length) - 1;
  const pick = state.picks?.[index] ?? {};
  const picked = pick.frame <= current && lane.frames[pick.frame]?.hypotheses[pick.hypothesis];
  const [frameIndex, hypothesisIndex] = picked ? [pick.frame, pick.hypothesis] : lane.frames[current].shown;
  const frame = lane.frames[frameIndex];
  const hypothesis = frame.hypotheses[hypothesisIndex];
  const slots = hypothesis.slots.map((id) => lane.slots[id]);
  // A lane that finished in one pass walks along its slots while the other lane catches up.
  const slot = clamp(pick.slot ?? (lane.frames.length === 1 ? state.step - 1 : hypothesis.focus), 0, slots.length - 1);
  return { index, lane, current, done: current + 1 === lane.frames.length, frame, frameIndex, hypothesis, hypothesisIndex, slots, slot };
}

function headOf(trace, state, view, kind) {
  const [layer, head] = state.heads?.[kind] ?? view.lane.opening[kind];
  return layer >= 0 && layer < trace.layers[kind] && head >= MEAN && head < trace.heads ? [layer, head] : view.lane.opening[kind];
}

const roomOf = (view) => Math.max(view.slots.length, view.frame.room);
const nameOf = (kind, [layer, head]) => `${kind}.${layer}.${head}`;
const ownerOf = (trace, view, name) => (name.startsWith("encoder") ? trace : view.lane);
const describe = (trace, view, name) => ownerOf(trace, view, name).descriptions[name];

function tableOf(trace, view, name) {
  const table = ownerOf(trace, view, name).weights[name];
  if (table) table.stored ??= unpack(table.data, Uint16Array);
  return table;
}

// The weights of one heatmap, with `room` rows in all.
function weightsOf(table, kind, view, room) {
  if (kind === "encoder") return (table.all ??= Float32Array.from(table.stored, (value) => value / 65535));
  const width = kind === "decoder" ? room : table.keys;
  const values = new Float32Array(room * width).fill(-Infinity);
  view.slots.forEach((slot, row) => {
    for (let key = 0; key < width; key++) {
      const masked = kind === "decoder" && view.frame.causal && key > row;
      values[row * width + key] = masked ? NaN : table.stored[slot.row * table.keys + key] / 65535;
    }
  });
  return values;
}

function specOf(trace, view, kind, name) {
  const table = tableOf(trace, view, name);
  if (!table) return null;
  const common = { top: table.top, maskedText: trace.text.masked };
  if (kind === "encoder") return (table.spec ??= { ...common, rows: trace.queries, columns: trace.keys, values: weightsOf(table, kind) });
  const room = roomOf(view);
  const axis = (part, longest) => ({ labels: range(room).map((at) => view.slots[at]?.[part] ?? ""), tokens: `lane${view.index}`, widest: longest });
  view.lane.widestRead ??= view.lane.slots.reduce((best, slot) => (slot.read.length > best.length ? slot.read : best), "");
  return {
    ...common,
    rows: axis("label", view.lane.widest),
    columns: kind === "decoder" ? axis("read", view.lane.widestRead) : trace.keys,
    values: weightsOf(table, kind, view, room),
    focus: view.slot,
    cited: table.peaks?.[view.slots[view.slot].row], // the caption names this column, so its label always shows
    spectrogram: kind === "cross" ? trace.sound?.spectrogram : null,
  };
}

const titleOf = (trace, view, kind) => trace.text[kind === "decoder" && !view.frame.causal ? "decoder_open" : kind];
const headText = (trace, head) => (head === MEAN ? trace.text.mean : fill(trace.text.head, { number: head + 1 }));
const layerText = (trace, layer) => fill(trace.text.layer, { number: layer + 1 });

function heatmapCard(trace, view, kind, chosen, more = {}) {
  const [name, title] = [nameOf(kind, chosen), titleOf(trace, view, kind)];
  const spec = specOf(trace, view, kind, name);
  const picker = (part, options, label) => {
    const attributes = { bind: `heads.${kind}.${part}`, kind: "number", also: { [`heads.${kind}`]: chosen }, value: String(chosen[part]) };
    return h("select.quiet", { ...attributes, "aria-label": `${title}: ${label}` }, ...options.map(([value, text]) => h("option", { value: String(value) }, text)));
  };
  const caption = h(
    "figcaption", {},
    h("h3", { title: trace.text[`${kind}_hint`] }, title),
    h(
      "span.pickers", {},
      picker(0, range(trace.layers[kind]).map((layer) => [layer, layerText(trace, layer)]), trace.text.layers),
      picker(1, [...range(trace.heads), MEAN].map((head) => [head, head === MEAN ? trace.text.mean_short : headText(trace, head)]), trace.text.heads),
      h("details.saves", { saves: trace.text.save }),
    ),
  );
  const remarks = [spec && spec.top !== 1 && fill(trace.text.stretched, { top: spec.top }), trace.off.includes(name) && trace.text.is_off];
  const described = { role: "img", "aria-label": `${title}: ${describe(trace, view, name)}` };
  const body = spec
    ? h("div.heatmap", { ...described, heatmap: more.onCell ? { ...spec, ...more } : spec })
    : h("p.heatmap.absent", {}, trace.live ? trace.text.loading : trace.text.left_out);
  return h("figure.card", { "data-kind": kind }, caption, body, h("small.remark", {}, remarks.filter(Boolean).join(" · ")));
}
