// A figure's numbers as CSV.

/** @import { Spec } from "./layout.js" */
/** @typedef {(string | number)[][]} Rows */

/** A spreadsheet would run a label that starts like a formula. @param {string} text */
const quote = (text) => `"${(/^[=+\-@\t\r]/.test(text) ? `'${text}` : text).replaceAll('"', '""')}"`;

/** @param {string | number} value */
function cell(value) {
  if (typeof value === "string") return quote(value);
  return Number.isFinite(value) ? Number(value.toPrecision(6)) : "";
}

/** @param {Rows} rows */
export const csv = (rows) => `\ufeff${rows.map((row) => row.map(cell).join(",")).join("\r\n")}\r\n`;

/** Without the rows that are still to come. @type {(spec: Spec) => Rows} */
export function heatmapRows({ rows, columns, values }) {
  const width = columns.labels.length;
  const body = rows.labels.map((label, row) => [label, ...values.subarray(row * width, (row + 1) * width)]);
  return [["", ...columns.labels], ...body.filter((row) => row[1] !== -Infinity)];
}
