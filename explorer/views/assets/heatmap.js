// A heatmap: cells on a canvas, labels in an SVG over it. Drag to zoom in, double-click to zoom out.
//
// spec: { rows, columns, values (or data, as base64), top, bottom, focus, cited, cell, spectrogram, onCell }
// axis: { labels, tokens, widest } for tokens, or { labels, edges, ticks, extra } for seconds

const [FONT, SMALLEST_FONT] = [13, 9];
const ruler = document.createElement("canvas").getContext("2d");
ruler.font = `600 ${FONT}px system-ui, sans-serif`;
const widthOf = (label) => ruler.measureText(label).width;
function shorten(label, room) {
  if (label.length * FONT <= room) return label;
  const letters = [...label].slice(0, 40);
  while (letters.length > 1 && widthOf(letters.join("")) > room) letters.splice(-2, 2, "…");
  return letters.join("");
}
const widest = (axis) => widthOf(axis.widest ?? axis.labels.reduce((best, label) => (label.length >= best.length ? label : best), ""));

// Where an axis's cells lie, in pixels, when the shares `from` to `to` of it fill `size`.
function scaleOf(axis, size, [from, to] = [0, 1]) {
  const count = axis.labels.length;
  const place = (share) => ((share - from) / (to - from)) * size;
  const edges = (axis.edges ?? range(count + 1).map((index) => index / count)).map(place);
  const cellAt = (pixel) => (pixel < edges[0] || pixel >= edges[count] ? -1 : edges.findIndex((edge) => edge > pixel) - 1);
  return { axis, size, edges, place, cellAt, step: (edges[count] - edges[0]) / count, share: (pixel) => from + (pixel / size) * (to - from) };
}

function layOut(element, spec) {
  const { rows, columns } = spec;
  const { width: across, height: down } = element.size;
  const left = rows.ticks ? 52 : Math.min(Math.max(widest(rows), 24) + 12, across * 0.45);
  const top = spec.spectrogram ? Math.round(down * 0.27) : 3;
  const room = across - left - (columns.ticks ? 22 : 6);
  const width = Math.floor(columns.ticks ? room : Math.min(room, columns.labels.length * 64));
  const slanted = !columns.ticks && !columns.numbered && widest(columns) > width / columns.labels.length - 2;
  const bottom = slanted ? Math.min(widest(columns) * 0.72 + 16, 84) : 22;
  const height = Math.floor(Math.min(down - top - bottom, rows.ticks ? Infinity : rows.labels.length * 52));
  return { left, top, slanted, x: scaleOf(columns, width, element.zoom?.x), y: scaleOf(rows, height, element.zoom?.y) };
}

function paintCells(canvas, spec, { x, y }) {
  const ratio = window.devicePixelRatio || 1;
  const [cells, masked, line] = [colours(spec.values, spec.top, spec.bottom), rgba(palette().masked), rgba(palette().line)];
  // For each pixel along an axis: its cell, -1 outside all cells, -2 on the line between two.
  const lookUp = (scale) => {
    const found = Int32Array.from(range(Math.round(scale.size * ratio)), (pixel) => scale.cellAt((pixel + 0.5) / ratio));
    return scale.step < 9 || scale.axis.ticks ? found : found.map((cell, pixel) => (pixel && cell !== found[pixel - 1] ? -2 : cell));
  };
  const [across, down] = [lookUp(x), lookUp(y)];
  const pixels = new Uint32Array(across.length * down.length);
  down.forEach((row, at) => {
    const start = at * across.length;
    if (at && row === down[at - 1]) return pixels.copyWithin(start, start - across.length, start);
    across.forEach((column, pixel) => {
      const outside = row === -1 || column === -1;
      pixels[start + pixel] = row === -2 || column === -2 ? line : outside ? masked : cells[row * spec.columns.labels.length + column];
    });
  });
  // Masked cells are hatched, so that no shade of the scale can be taken for them.
  const gap = Math.round(7 * ratio);
  for (let row = 0; row < down.length; row++) {
    for (let at = row * across.length + gap - 1 - (row % gap); at < (row + 1) * across.length; at += gap) if (pixels[at] === masked) pixels[at] = line;
  }
  putPixels(canvas, pixels, across.length);
}

// The labels that fit, as [pixel, text, index]. Crowded ones are thinned; the one in focus always stays.
function labelsOf(scale, needed, room, focus) {
  const { axis, edges, step } = scale;
  const inside = ([pixel]) => pixel >= -1 && pixel <= scale.size + 1;
  if (axis.ticks) return axis.ticks.map(([share, text]) => [scale.place(share), text]).filter(inside);
  const every = Math.ceil(needed / step - 0.001);
  const kept = (index) => index === focus || (index % every === 0 && !(Math.abs(index - focus) < every));
  return axis.labels.map((text, index) => [(edges[index] + edges[index + 1]) / 2, text, index])
    .filter((label) => label[1] && kept(label[2]) && inside(label))
    .map(([pixel, text, index]) => [pixel, shorten(text, room), index]);
}

function overlay(spec, { x, y, slanted, left: margin }) {
  const token = (axis, index) => (axis.tokens && index !== undefined ? `${axis.tokens}:${index}` : null);
  const box = (selector, [x0, x1], [y0, y1], more) => {
    const [left, right, top, bottom] = [clamp(x0, 0, x.size), clamp(x1, 0, x.size), clamp(y0, 0, y.size), clamp(y1, 0, y.size)];
    return right > left && bottom > top && h(selector, { x: left, y: top, width: right - left, height: bottom - top, ...more });
  };
  const cell = (scale, index) => scale.edges.slice(index, index + 2);
  // Labels shrink before any is left out. Slanted ones need more room than upright ones.
  const fontOf = (scale, spacing) => (scale.axis.ticks ? FONT : clamp(scale.step / spacing, SMALLEST_FONT, FONT));
  const [rowFont, columnFont] = [fontOf(y, 1), slanted ? fontOf(x, 1.25) : FONT];
  const rows = labelsOf(y, rowFont, margin + 2, spec.focus).flatMap(([pixel, text, index]) => [
    h(index !== undefined && index === spec.focus ? "text.row.focus" : "text.row", { x: -6, y: pixel + 4, "data-token": token(spec.rows, index) }, text),
    token(spec.rows, index) && box("rect.band", [0, x.size], cell(y, index), { "data-token": token(spec.rows, index) }),
  ]);
  const columns = labelsOf(x, slanted ? columnFont * 1.25 : spec.columns.numbered ? 34 : 1, 100, spec.cited).flatMap(([pixel, text, index]) => {
    const place = slanted ? { transform: `translate(${pixel + 4} ${y.size + 11}) rotate(-42)` } : { x: pixel, y: y.size + 16 };
    return [
      h(slanted ? "text.row" : "text.column", { ...place, "data-token": token(spec.columns, index) }, text),
      token(spec.columns, index) && box("rect.band", cell(x, index), [0, y.size], { "data-token": token(spec.columns, index) }),
    ];
  });
  const last = cell(x, spec.columns.labels.length - 1);
  return [
    h("rect.frame", { width: x.size, height: y.size }),
    h("g", { style: `font-size:${rowFont}px` }, ...rows),
    h("g", { style: `font-size:${columnFont}px` }, ...columns),
    spec.columns.extra && last[0] < x.size && h("text.extra", { transform: `translate(${x.size + 12} ${y.size}) rotate(-90)` }, `${spec.columns.extra} ↑`),
    spec.focus != null && box("rect.outline", [0, x.size], cell(y, spec.focus)),
    spec.cell && box("rect.outline.cell", cell(x, spec.cell[1]), cell(y, spec.cell[0])),
  ];
}

function drawHeatmap(element) {
  const spec = element.spec;
  if (!element.size?.width) return;
  const layout = (element.layout = layOut(element, spec));
  const { left, top, x, y } = layout;
  if (x.size < 2 || y.size < 2) return;
  const place = (x0, y0, width, height) => `left:${x0}px;top:${y0}px;width:${width}px;height:${height}px`;
  const sound = spec.spectrogram;
  if (sound) sound.values ??= unpack(sound.data, Uint8Array);
  const strip = sound && h("canvas", { pixels: { ...sound, top: 255 }, style: place(x.place(0), 0, x.place(sound.share) - x.place(0), top - 4) });
  patch(element, [
    h("canvas.cells", { style: place(left, top, x.size, y.size) }),
    h("div.spectrogram", { style: place(left, 0, x.size, top - 3), hidden: !sound }, strip),
    h("svg", { "aria-hidden": "true" }, h("g", { transform: `translate(${left} ${top})` }, ...overlay(spec, layout))),
    h("div.tip", { hidden: true }),
  ]);
  paintCells(element.firstChild, spec, layout);
}

function listenTo(element) {
  let start = null;
  const pointOf = (event) => {
    const box = element.firstChild.getBoundingClientRect();
    return [event.clientX - box.left, event.clientY - box.top];
  };
  const cellOf = ([across, down]) => {
    const { x, y } = element.layout;
    const [row, column] = [y.cellAt(down), x.cellAt(across)];
    const inside = across >= 0 && down >= 0 && across < x.size && down < y.size && row >= 0 && column >= 0;
    const value = element.spec.values[row * element.spec.columns.labels.length + column];
    return inside && value !== -Infinity ? { row, column, value } : null;
  };
  element.addEventListener("pointermove", (event) => {
    const [point, tip, { rows, columns }] = [pointOf(event), element.lastChild, element.spec];
    const cell = cellOf(point);
    tip.hidden = !cell;
    if (!cell) return;
    const value = Number.isNaN(cell.value) ? element.spec.maskedText ?? "–" : cell.value.toFixed(3);
    tip.textContent = `${rows.labels[cell.row]}  |  ${columns.labels[cell.column]}:  ${value}`;
    tip.style.left = `${clamp(point[0] + element.layout.left - tip.offsetWidth / 2, 0, element.clientWidth - tip.offsetWidth)}px`;
    tip.style.top = `${point[1] + element.layout.top - 36}px`;
    light(element.closest(".s2s"), [rows.tokens && `${rows.tokens}:${cell.row}`, columns.tokens && `${columns.tokens}:${cell.column}`]);
  });
  element.addEventListener("pointerleave", () => (element.lastChild.hidden = true));
  element.addEventListener("pointerdown", (event) => (start = pointOf(event)));
  element.addEventListener("pointerup", (event) => {
    const [from, to] = [start, pointOf(event)];
    start = null;
    if (!from) return;
    const spanOf = (scale, at) => (Math.abs(to[at] - from[at]) < 12 ? [0, scale.size] : [from[at], to[at]].sort((a, b) => a - b)).map((pixel) => scale.share(clamp(pixel, 0, scale.size)));
    const [x, y] = [spanOf(element.layout.x, 0), spanOf(element.layout.y, 1)];
    if (Math.hypot(to[0] - from[0], to[1] - from[1]) < 12) return cellOf(to) && element.spec.onCell?.(cellOf(to));
    if (x[1] - x[0] > 0.002 && y[1] - y[0] > 0.002) element.zoom = { x, y };
    drawHeatmap(element);
  });
  element.addEventListener("dblclick", () => {
    element.zoom = null;
    drawHeatmap(element);
  });
}

// Sizes come from here, before each paint. Asking an element for its own would lay the page out for every heatmap.
const resized = new ResizeObserver((entries) => {
  for (const { target, contentRect } of entries) {
    target.size = contentRect;
    target.isConnected ? drawHeatmap(target) : resized.unobserve(target);
  }
});

widgets.heatmap = (element, spec) => {
  if (!element.spec) {
    listenTo(element);
    resized.observe(element);
    element.size = { width: element.clientWidth, height: element.clientHeight }; // a frame out of sight reports none, but may be printed
  }
  spec.values ??= unpack(spec.data, Float32Array);
  if (spec.values.length !== element.spec?.values.length) element.zoom = null;
  const unchanged = spec === element.spec;
  element.spec = spec;
  if (!unchanged) drawHeatmap(element);
};

const redrawAll = () => document.querySelectorAll(".s2s .heatmap").forEach((element) => element.spec && drawHeatmap(element));
new MutationObserver(redrawAll).observe(document.body, { attributeFilter: ["class"] }); // light or dark
