// Matrices side by side, as on a blackboard. Pointing at a cell of the result lights the cells that made it.

import { h, patch, targetOf, widgets } from "../core/dom.js";
import { fill, once, range } from "../core/util.js";
import { colours, hex, inkOn } from "./colours.js";
import { shorten, widthOf } from "./layout.js";

/** @import { Equation, Matrix, PageNode } from "../payloads" */
/** @typedef {[row: number, column: number]} Cell */
/** @typedef {[row: number, column: number, rows: number, columns: number]} Patch */

const [TOP, MORE] = [20, 14]; // room for the name, and for the dots that stand for what is left out
const MOST_TERMS = 4; // of a sum that cannot be shown whole
/** @type {Record<string, Cell>} */
const MOVES = { ArrowLeft: [0, -1], ArrowRight: [0, 1], ArrowUp: [-1, 0], ArrowDown: [1, 0] };

/** @type {(matrix: Matrix, row: number, column: number) => number | null} */
const at = ({ values, columns, rows }, row, column) => values[Math.min(row, rows.length - 1) * columns.length + column];

/** @type {(value: number | null, digits?: number) => string} */
const text = (value, digits = 2) =>
  value === null
    ? "−∞"
    : value
        .toFixed(digits)
        .replace(/^-(0\.0+)$/, "$1")
        .replace("-", "−");

/** @type {(value: number | null) => string} */
const factor = (value) => (value !== null && value < 0 ? `(${text(value, 3)})` : text(value, 3));

/** Which part of each operand goes into this cell, and the sum written out. @type {(equation: Equation, cell: Cell) => { lit: Patch[], said: string }} */
function workings({ matrices, link, rule }, [row, column]) {
  const [operands, result] = [matrices.slice(0, -1), matrices[matrices.length - 1]];
  const [first, second, bias] = operands;
  /** @type {(matrix: Matrix) => Patch} */
  const same = (matrix) => [Math.min(row, matrix.rows.length - 1), column, 1, 1];
  const whole = first.columns.length === first.shape[1];
  const shown = range(whole && first.columns.length <= 16 ? first.columns.length : MOST_TERMS);
  /** @type {(term: (index: number) => string) => string} */
  const sum = (term) => [...shown.map(term), ...(shown.length < first.shape[1] ? ["…"] : [])].join(" + ");
  const is = ` = ${text(at(result, row, column), 3)}`;
  /** @type {Patch} */
  const itsRow = [row, 0, 1, first.columns.length];
  if (link === "product") {
    const products = sum((index) => `${factor(at(first, row, index))} × ${factor(at(second, index, column))}`);
    const added = bias ? ` + ${factor(at(bias, 0, column))}` : "";
    return {
      lit: [itsRow, [0, column, second.rows.length, 1], ...(bias ? [same(bias)] : [])],
      said: products + added + is,
    };
  }
  if (link === "softmax") {
    const power = (/** @type {number} */ index) => `exp(${text(at(first, row, index), 3)})`;
    return { lit: [itsRow], said: `${power(column)} / (${sum(power)})${is}` };
  }
  if (link === "join") {
    const [head, inside] = [Math.floor(column / first.shape[1]), column % first.shape[1]];
    return {
      lit: operands.map((_, index) => [row, inside, Number(index === head), 1]),
      said: `${operands[head]?.name}${is}`,
    };
  }
  return {
    lit: operands.map(same),
    said: fill(rule, { ...operands.map((matrix) => factor(at(matrix, row, column))) }) + is,
  };
}

/** @type {(matrix: Matrix, printed: boolean, isResult: boolean, named: boolean) => { svg: PageNode, outline: (patch?: Patch) => PageNode }} */
function drawn(matrix, printed, isResult, named) {
  const { name, shape, rows, columns, values } = matrix;
  const [width, height] = printed ? [38, 22] : [13, 14];
  const labels = named ? rows.map((label) => shorten(label, 76)) : [];
  const left = labels.some(Boolean) ? Math.ceil(Math.max(...labels.map(widthOf))) + 6 : 2;
  const numbers = values.map((value) => value ?? NaN);
  const shades = colours(
    numbers,
    Math.max(...numbers.filter(Number.isFinite).map(Math.abs), 1e-6) * (printed ? 1.6 : 1),
  );
  const [right, bottom] = [left + width * columns.length, TOP + height * rows.length];
  const cells = values.flatMap((value, index) => {
    const [row, column] = [Math.floor(index / columns.length), index % columns.length];
    const [x, y] = [left + width * column, TOP + height * row];
    return [
      h("rect", {
        x,
        y,
        width: width - 1,
        height: height - 1,
        fill: hex(shades[index]),
        "data-cell": isResult && `${row} ${column}`,
      }),
      printed && h("text.number", { x: x + width / 2, y: y + 15, fill: inkOn(shades[index]) }, text(value)),
    ];
  });
  const headers = columns.map((label, column) =>
    h(
      "text.row",
      {
        transform: `translate(${left + width * (column + 0.5) + 4} ${bottom + 8 + MORE * Number(shape[0] > rows.length)}) rotate(-60)`,
      },
      shorten(label, 56),
    ),
  );
  const [[letter, subscript], sized] = [name.split("_"), `  ${shape[0]}×${shape[1]}`];
  const title = [
    letter,
    subscript && h("tspan", { dy: 3, "font-size": 10 }, subscript),
    h("tspan", { dy: subscript ? -3 : 0, "font-weight": 400 }, sized),
  ];
  const size = {
    width: Math.max(right + MORE * Number(shape[1] > columns.length) + 2, left + widthOf(name + sized) + 4),
    height: bottom + MORE * Number(shape[0] > rows.length) + (columns.some(Boolean) ? 58 : 3),
  };
  return {
    svg: h(
      "svg",
      size,
      h("text.name", { x: left, y: 13 }, ...title),
      h("g", {}, ...cells),
      h(
        "g",
        {},
        ...labels.map((label, row) => h("text.row", { x: left - 4, y: TOP + height * (row + 0.5) + 4 }, label)),
      ),
      h("g", {}, ...(columns.some(Boolean) ? headers : [])),
      shape[1] > columns.length && h("text", { x: right + 1, y: (TOP + bottom) / 2 + 3 }, "…"),
      shape[0] > rows.length && h("text", { x: (left + right) / 2 - 3, y: bottom + 12 }, "⋮"),
    ),
    outline: ([row, column, down, across] = [0, 0, 0, 0]) =>
      h("rect.outline", {
        x: left + width * column - 0.5,
        y: TOP + height * row - 0.5,
        width: width * across,
        height: height * down,
      }),
  };
}

const figuresOf = once((/** @type {Equation} */ { matrices, printed, link }) =>
  matrices.map((matrix, index) =>
    drawn(
      matrix,
      printed,
      index + 1 === matrices.length,
      index === 0 || (link === "product" && index + 1 < matrices.length),
    ),
  ),
);

/** @type {(element: HTMLElement, cell: Cell) => void} */
function show(element, wanted) {
  /** @type {Equation} */
  const equation = element.given?.equation;
  const [{ rows, columns }] = equation.matrices.slice(-1);
  /** @type {Cell} */
  const cell = [
    Math.max(Math.min(wanted[0], rows.length - 1), 0),
    Math.max(Math.min(wanted[1], columns.length - 1), 0),
  ];
  const { lit, said } = workings(equation, cell);
  const parts = figuresOf(equation).flatMap(({ svg: [tag, attributes, children], outline }, index) => [
    index > 0 && h("span.sign", {}, equation.signs[index - 1]),
    h(tag, attributes, ...children, outline(index + 1 === equation.matrices.length ? [...cell, 1, 1] : lit[index])),
  ]);
  element.dataset.at = cell.join(" ");
  patch(element, [h("div.terms", {}, ...parts), h("p.shape.workings", { "aria-live": "polite" }, said)]);
}

/** @type {(text: string | null | undefined) => Cell} */
const cellIn = (text) => /** @type {Cell} */ ((text ?? "0 0").split(" ").map(Number));

const listenTo = once((/** @type {HTMLElement} */ element) => {
  element.addEventListener("pointerover", (event) => {
    const cell = targetOf(event).getAttribute("data-cell");
    if (cell) show(element, cellIn(cell));
  });
  element.addEventListener("keydown", (event) => {
    const [move, [row, column]] = [MOVES[event.key], cellIn(element.dataset.at)];
    if (!move || !element.matches(":focus-visible")) return;
    event.preventDefault();
    show(element, [row + move[0], column + move[1]]);
  });
});

/** @type {(element: HTMLElement, equation: Equation) => void} */
widgets.equation = (element, equation) => {
  listenTo(element);
  show(element, equation.cell);
};
