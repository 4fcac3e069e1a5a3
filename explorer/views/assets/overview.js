// The Attention tab: every head as a thumbnail, and one enlarged as a heatmap and as lines.

const layerCount = (trace) => KINDS.reduce((sum, kind) => sum + trace.layers[kind], 0);

function thumbnail(trace, view, kind, head, chosen) {
  const name = nameOf(kind, head);
  const small = trace.thumbnails?.images?.[name];
  const table = small ?? tableOf(trace, view, name);
  const values = small ? (small.values ??= unpack(small.data, Float32Array)) : table && weightsOf(table, kind, view, roomOf(view));
  const width = small || kind !== "decoder" ? table?.keys : roomOf(view);
  const label = `${titleOf(trace, view, kind)}, ${layerText(trace, head[0])}, ${headText(trace, head[1])}: ${describe(trace, view, name)}`;
  const attributes = { set: { kind, [`heads.${kind}`]: head, cell: null }, "data-head": name, "aria-label": label, title: label };
  return h(
    `button.thumbnail.${trace.off.includes(name) ? "off" : ""}`, { ...attributes, "aria-pressed": String(name === chosen) },
    h(`canvas.${width > 40 ? "smooth" : ""}`, values ? { pixels: { values, width, top: table.top } } : {}),
    layerCount(trace) <= 10 && h("small", {}, describe(trace, view, name).split(/ ?[(（]/)[0]),
  );
}

function thumbnails(trace, view, kind, chosen) {
  const heads = [...range(trace.heads), MEAN];
  const layers = range(trace.layers[kind]).flatMap((layer) => [
    h("span.side", { title: layerText(trace, layer) }, fill(trace.text.layer_short, { number: layer + 1 })),
    ...heads.map((head) => thumbnail(trace, view, kind, [layer, head], chosen)),
  ]);
  const titles = heads.map((head) => h("span.side", {}, head === MEAN ? trace.text.mean_short : trace.heads > 4 ? String(head + 1) : headText(trace, head)));
  return h("div", {}, h("h3", {}, titleOf(trace, view, kind)), h("div.thumbnails", { style: `--heads:${heads.length}` }, h("span"), ...titles, ...layers));
}

// Queries on the left, keys on the right; a line is as strong as its weight.
widgets.lines = (element, spec) => {
  element.spec = spec;
  const [width, height] = [element.clientWidth, element.clientHeight - 8];
  const [left, right] = [Math.min(widest(spec.rows) + 10, width * 0.42), width - Math.min(widest(spec.columns) + 10, width * 0.3)];
  const plain = (axis) => scaleOf({ labels: axis.labels }, height);
  const [rows, columns] = [plain(spec.rows), plain(spec.columns)];
  const middle = (scale, index) => (scale.edges[index] + scale.step / 2).toFixed(1);
  const paths = new Map(); // lines of like strength share a path: thousands of elements would be slow
  spec.values.forEach((value, index) => {
    const [row, strength] = [Math.floor(index / spec.columns.labels.length), Math.round(Math.min(value / spec.top, 1) * 20)];
    const key = row === spec.focus ? -strength : strength;
    if (strength >= 1) paths.set(key, `${paths.get(key) ?? ""}M${left} ${middle(rows, row)}L${right} ${middle(columns, index % spec.columns.labels.length)}`);
  });
  const labels = (scale, axis, selector, x, room, kept) =>
    labelsOf(scale, FONT, room, kept).map(([y, text, index]) => h(axis === spec.rows && index === spec.focus ? `${selector}.focus` : selector, { x, y: y + 4, "data-token": axis.tokens && `${axis.tokens}:${index}` }, text));
  const keys = labels(columns, spec.columns, "text", right + 5, width - right, spec.columns.labels.length - 1); // END or the padding
  const drawn = [...paths].map(([key, d]) => h(key < 0 ? "path.focus" : "path", { d, opacity: Math.abs(key) / 20 }));
  patch(element, [h("svg", { "aria-hidden": "true" }, ...drawn, ...labels(rows, spec.rows, "text.row", left - 5, left, spec.focus), ...keys)]);
};

function overview(trace, store, view) {
  const { state } = store;
  const kind = state.kind ?? "cross";
  const chosen = headOf(trace, state, view, kind);
  const hovered = trace.hovered?.split(".");
  const previewing = hovered && tableOf(trace, view, trace.hovered);
  const [shownKind, shown] = previewing ? [hovered[0], hovered.slice(1).map(Number)] : [kind, chosen];
  const onCell = ({ row, column }) => store.set({ cell: [row, column] });
  const spec = specOf(trace, view, shownKind, nameOf(shownKind, shown));
  const cell = trace.hovered && trace.hovered !== nameOf(kind, chosen) ? null : state.cell;
  const layers = layerCount(trace);
  const linesCaption = h("figcaption", {}, h("h3", {}, trace.text.lines), h("details.saves", { saves: trace.text.save }));
  const early = !view.done && h("button.small", { act: "go", args: trace.steps }, trace.text.see_all);
  return h(
    "div.overview", { key: "overview" },
    h("div.card.all-heads", { style: `--layers:${layers};--words:${layers > 10 ? 4 : 18}px` }, ...KINDS.map((each) => thumbnails(trace, view, each, nameOf(kind, chosen))), early, h("small", {}, trace.text.thumbnails_hint)),
    h(
      "div.enlarged", {},
      heatmapCard(trace, view, shownKind, shown, { onCell, cell }),
      h("figure.card", {}, linesCaption, spec && h("div.lines", { lines: spec }), h("small.remark", {}, describe(trace, view, nameOf(shownKind, shown)))),
      ...(trace.below ?? []),
    ),
  );
}
