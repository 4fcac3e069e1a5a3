// Curves are Plotly's. Its script is large, so it is fetched when the first curve is needed.

import { widgets } from "../core/dom.js";
import { onThemeChange } from "./colours.js";
import { rowsOf } from "./save.js";

/** @typedef {{ data: { name: string, x: (string | number)[], y: number[] }[], layout: Record<string, any> }} Figure */

const RETRY = 2000; // milliseconds

/** @param {string} address of plotly.js */
export function providePlots(address) {
  /** @type {Map<HTMLElement, Figure>} */
  const figures = new Map();
  /** @type {Promise<any> | undefined} */
  let loading;
  /** @param {(plotly: unknown) => void} done */
  const fetchScript = (done) => {
    const onerror = () => setTimeout(fetchScript, RETRY, done);
    document.head.append(
      Object.assign(document.createElement("script"), { src: address, onload: () => done(window.Plotly), onerror }),
    );
  };

  /** @param {HTMLElement} element */
  async function draw(element) {
    loading ??= new Promise(fetchScript);
    const Plotly = await loading;
    for (const old of [...figures.keys()].filter((other) => !other.isConnected)) {
      figures.delete(old);
      Plotly.purge(old);
      resized.unobserve(old);
    }
    const figure = figures.get(element);
    if (!figure || !element.clientWidth) return;
    const [style, { data, layout }] = [getComputedStyle(element), structuredClone(figure)];
    for (const axis of [layout.xaxis, layout.yaxis]) axis.gridcolor = style.getPropertyValue("--edge");
    const paper = style.getPropertyValue("--card");
    Object.assign(layout, {
      width: element.clientWidth,
      height: element.clientHeight,
      paper_bgcolor: paper,
      plot_bgcolor: paper,
    });
    layout.font = { color: style.color, family: style.fontFamily, size: 12 };
    // A zoom lasts while the same curves grow, and no longer.
    layout.uirevision = JSON.stringify(data.map(({ name, y }) => [name, y[0]]));
    await Plotly.react(element, data, layout, { displayModeBar: false, showSendToCloud: false });
  }

  const resized = new ResizeObserver((entries) => {
    for (const { target } of entries) draw(/** @type {HTMLElement} */ (target));
  });
  onThemeChange(() => {
    for (const element of figures.keys()) draw(element);
  });

  /** @type {(element: HTMLElement, figure: Figure) => void} */
  widgets.figure = (element, figure) => {
    if (figures.has(element)) draw(element);
    else resized.observe(element);
    figures.set(element, figure);
    const points = () => figure.data.flatMap(({ name, x, y }) => x.map((value, index) => [name, value, y[index]]));
    rowsOf.set(element, () => [["series", "x", "y"], ...points()]);
  };
}
