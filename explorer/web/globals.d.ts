import type { Spec } from "./figures/layout.js";
import type { Attributes } from "./payloads";

declare global {
  interface Element {
    /** The attributes of the node that it was made from, including those that HTML has no place for. */
    given?: Attributes;
    /** What a heatmap, or a figure of lines, is drawing. */
    spec?: Spec;
  }
  interface Window {
    gradio_config: { root: string };
    // biome-ignore lint/suspicious/noExplicitAny: Plotly comes from the Python package, without types
    Plotly: any;
  }
}
