// Attention as lines: queries on the left, keys on the right, and a line as strong as its weight.

import { h, patch, widgets } from "../core/dom.js";
import { tokenAt } from "./drawing.js";
import { FONT, labelsOf, scaleOf, widest } from "./layout.js";

/** @import { Spec } from "./layout.js" */

const STRENGTHS = 20; // lines of like strength share a path, since thousands of elements would be slow

/** @type {(element: HTMLElement, spec: Spec) => void} */
widgets.lines = (element, spec) => {
  element.spec = spec;
  const [width, height, count] = [element.clientWidth, element.clientHeight - 8, spec.columns.labels.length];
  const left = Math.min(widest(spec.rows) + 10, width * 0.42);
  const right = width - Math.min(widest(spec.columns) + 10, width * 0.3);
  const [rows, columns] = [spec.rows, spec.columns].map((axis) => scaleOf({ labels: axis.labels }, height));
  const [starts, ends] = [rows, columns].map(({ edges, step }) => edges.map((edge) => (edge + step / 2).toFixed(1)));
  /** By strength; negative for the row in focus. @type {Map<number, string>} */
  const paths = new Map();
  spec.values.forEach((value, index) => {
    const [row, strength] = [Math.floor(index / count), Math.round(Math.min(value / spec.top, 1) * STRENGTHS)];
    const key = row === spec.focus ? -strength : strength;
    if (strength >= 1) paths.set(key, `${paths.get(key) ?? ""}M${left} ${starts[row]}L${right} ${ends[index % count]}`);
  });
  const lines = [...paths].map(([key, d]) =>
    h(key < 0 ? "path.focus" : "path", { d, opacity: Math.abs(key) / STRENGTHS }),
  );
  const queries = labelsOf(rows, FONT, left, spec.focus).map(({ pixel, text, index }) =>
    h(
      index === spec.focus ? "text.row.focus" : "text.row",
      { x: left - 5, y: pixel + 4, "data-token": tokenAt(spec.rows, index) },
      text,
    ),
  );
  const keys = labelsOf(columns, FONT, width - right, count - 1).map(({ pixel, text, index }) =>
    h("text", { x: right + 5, y: pixel + 4, "data-token": tokenAt(spec.columns, index) }, text),
  );
  patch(element, [h("svg", { "aria-hidden": "true" }, ...lines, ...queries, ...keys)]);
};
