// Saving a figure as PNG or SVG, and its numbers as CSV.

function download(address, name) {
  Object.assign(document.createElement("a"), { href: address, download: name }).click();
}

function downloadText(text, type, name) {
  const address = URL.createObjectURL(new Blob([text], { type }));
  download(address, name);
  setTimeout(() => URL.revokeObjectURL(address), 60_000);
}

function csv(rows) {
  // A spreadsheet would run a label that starts like a formula.
  const quote = (text) => `"${(/^[=+\-@\t\r]/.test(text) ? `'${text}` : text).replaceAll('"', '""')}"`;
  const cell = (value) => (typeof value === "string" ? quote(value) : Number.isFinite(value) ? Number(value.toPrecision(6)) : "");
  return `\ufeff${rows.map((row) => row.map(cell).join(",")).join("\r\n")}\r\n`;
}

function heatmapRows({ rows, columns, values }) {
  const width = columns.labels.length;
  const body = rows.labels.map((label, row) => [label, ...values.subarray(row * width, (row + 1) * width)]);
  return [["", ...columns.labels], ...body.filter((row) => row[1] !== -Infinity)];
}

// One SVG that needs no style sheet, with the canvases as images in it.
function asSvg(element) {
  const frame = element.getBoundingClientRect();
  const shown = element.querySelector("svg");
  const svg = shown.cloneNode(true);
  const copies = svg.querySelectorAll("*");
  shown.querySelectorAll("*").forEach((original, index) => {
    const style = getComputedStyle(original);
    for (const name of ["fill", "fill-opacity", "stroke", "stroke-width", "font-size", "font-family", "font-weight", "text-anchor"]) {
      copies[index].setAttribute(name, style.getPropertyValue(name));
    }
  });
  const placeOf = (part) => {
    const box = part.getBoundingClientRect();
    return { x: box.left - frame.left, y: box.top - frame.top, width: box.width, height: box.height };
  };
  const images = [...element.querySelectorAll("canvas")].map((canvas) => {
    const [window, image] = [placeOf(canvas.closest(".spectrogram") ?? canvas), placeOf(canvas)];
    const inside = { ...image, x: image.x - window.x, y: image.y - window.y };
    return h("svg", window, h("image", { ...inside, href: canvas.toDataURL(), preserveAspectRatio: "none" }));
  });
  const ground = create(h("g"));
  patch(ground, [h("rect", { width: "100%", height: "100%", fill: `rgb(${palette().later})` }), ...images]);
  svg.prepend(ground);
  svg.setAttribute("width", frame.width);
  svg.setAttribute("height", frame.height);
  return new XMLSerializer().serializeToString(svg);
}

async function saveFigure(format, button) {
  const element = button.closest("figure").querySelector(".heatmap, .plot, .lines");
  const name = `seq2seq-explorer.${format}`;
  if (format === "csv") return downloadText(csv(element.csvRows?.() ?? heatmapRows(element.spec)), "text/csv", name);
  if (element.toImage) return download(await element.toImage(format), name);
  if (format === "svg") return downloadText(asSvg(element), "image/svg+xml", name);
  const image = Object.assign(new Image(), { src: `data:image/svg+xml,${encodeURIComponent(asSvg(element))}` });
  await image.decode();
  const canvas = Object.assign(document.createElement("canvas"), { width: image.width * 2, height: image.height * 2 });
  canvas.getContext("2d").drawImage(image, 0, 0, canvas.width, canvas.height);
  download(canvas.toDataURL(), name);
}

widgets.saves = (element, label) => {
  const buttons = ["png", "svg", "csv"].map((format) => h("button.small", { act: "save", args: format }, format.toUpperCase()));
  patch(element, [h("summary", { "aria-label": label, title: label }, "⤓"), h("div.menu", {}, ...buttons)]);
};
