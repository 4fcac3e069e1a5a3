// Curves are Plotly's. Its script is large, so it is fetched when the first curve is needed.

const fileAddress = (path) => `${window.gradio_config.root.replace(/\/$/, "")}/gradio_api/file=${encodeURI(path.replaceAll("\\", "/"))}`;
let plotly;
function loadPlotly() {
  return (plotly ??= new Promise((resolve, reject) => {
    const onload = () => resolve(window.Plotly);
    document.head.append(Object.assign(document.createElement("script"), { src: fileAddress(props.plotly), onload, onerror: reject }));
  }));
}

const plots = new Set();
async function drawPlot(element) {
  const Plotly = await loadPlotly();
  for (const old of plots) if (!old.isConnected) plots.delete(old), Plotly.purge(old), plotResized.unobserve(old);
  if (!element.clientWidth) return;
  plots.add(element);
  const style = getComputedStyle(element);
  const { data, layout } = structuredClone(element.figure);
  for (const axis of [layout.xaxis, layout.yaxis]) axis.gridcolor = style.getPropertyValue("--edge");
  const paper = style.getPropertyValue("--card");
  Object.assign(layout, { width: element.clientWidth, height: element.clientHeight, paper_bgcolor: paper, plot_bgcolor: paper, uirevision: 1 });
  layout.font = { color: style.color, family: style.fontFamily, size: 12 };
  await Plotly.react(element, data, layout, { displayModeBar: false, showSendToCloud: false });
}

const plotResized = new ResizeObserver((entries) => entries.forEach(({ target }) => drawPlot(target)));
widgets.figure = (element, figure) => {
  const first = !element.figure;
  element.figure = figure;
  if (!first) return drawPlot(element);
  element.toImage = async (format) => (await loadPlotly()).toImage(element, { format, scale: 2, width: element.clientWidth, height: element.clientHeight });
  element.csvRows = () => [["series", "x", "y"], ...element.figure.data.flatMap(({ name, x, y }) => x.map((value, index) => [name, value, y[index]]))];
  plotResized.observe(element);
};
new MutationObserver(() => plots.forEach(drawPlot)).observe(document.body, { attributeFilter: ["class"] });
