// The field's terms explain themselves: on hover, on focus and on a tap.

/** @import { PageNode } from "../payloads" */
/** @typedef {Record<string, [forms: string, meaning: string]>} Glossary */

/** Where the app's own words are. Elsewhere a text may be a token, or part of a control. */
const PROSE =
  ":is(p, h2, h3, th, small, legend, .side, .status, .count, .hint, .field > span):not(button *, .formula, .shape, .snapshot-output, .result, .lens *, .numbers *)";
/** @type {[RegExp, string][]} */
const TOKENS = [
  [/^·\p{L}/u, "piece"],
  [/^END$/, "end"],
  [/^BEGIN$/, "begin"],
  [/^∅$/, "nothing"],
  [/^<\|.+\|>$/, "prompt"],
];

/** @type {Glossary} */
let glossary = {};
let pattern = /$^/g;

/** What stands in quotation marks is a token or the user's text, and is passed over. @param {Glossary} given */
export function setGlossary(given) {
  if (given === glossary) return;
  glossary = given;
  const forms = Object.entries(given).flatMap(([name, [form]]) => (form ? [`(?<${name}>${form})`] : []));
  pattern = new RegExp(`“[^”]*”|${forms.join("|")}`, "gi");
}

/**
 * An element's children, with the first use of each term marked. They are then wrapped, since a flex box would part them.
 * @type {(element: Element, children: (PageNode | string)[]) => (PageNode | string)[]}
 */
export function withTerms(element, children) {
  if (!children.some((child) => typeof child === "string") || !element.matches(PROSE)) return children;
  const seen = new Set();
  return children.map((child) => {
    if (typeof child !== "string") return child;
    /** @type {(PageNode | string)[]} */
    const parts = [];
    let done = 0;
    for (const { 0: word, index, groups = {} } of child.matchAll(pattern)) {
      const name = Object.keys(groups).find((key) => groups[key]);
      if (!name || seen.has(name)) continue;
      seen.add(name);
      parts.push(child.slice(done, index), ["span", { class: "term", "data-term": name, tabindex: 0 }, [word]]);
      done = index + word.length;
    }
    return parts.length ? ["span", {}, [...parts, child.slice(done)]] : child;
  });
}

/** @type {(target: Element) => [Element, string] | undefined} */
function termAt(target) {
  const marked = target.closest("[data-term]");
  if (marked) return [marked, marked.getAttribute("data-term") ?? ""];
  const token = target.closest(".chip, .word, .token, .slot, .choice b, .branch span");
  const texts = token ? [token, ...token.children].map((part) => part.textContent ?? "") : [];
  const name = TOKENS.find(([form]) => texts.some((text) => form.test(text)))?.[1];
  return token && name ? [token, name] : undefined;
}

/** @param {HTMLElement} root */
export function explainTerms(root) {
  const tip = Object.assign(document.createElement("div"), { id: "term-tip", role: "tooltip", hidden: true });
  /** @type {Element | undefined} */
  let described;
  /** @param {Event} [event] */
  function show(event) {
    const [element, name = ""] = (event?.target instanceof Element && termAt(event.target)) || [];
    described?.removeAttribute("aria-describedby");
    described = element;
    tip.hidden = !(element && name in glossary);
    if (!element || tip.hidden) return;
    if (!tip.isConnected) root.append(tip);
    tip.textContent = glossary[name][1];
    element.setAttribute("aria-describedby", tip.id);
    const { left, width, top, bottom } = element.getBoundingClientRect();
    const below = bottom + tip.offsetHeight + 12 < innerHeight;
    tip.style.left = `${Math.max(Math.min(left + (width - tip.offsetWidth) / 2, innerWidth - tip.offsetWidth - 6), 6)}px`;
    tip.style.top = `${below ? bottom + 6 : top - tip.offsetHeight - 6}px`;
  }
  root.addEventListener("pointerover", show);
  root.addEventListener(
    "focusin",
    (event) => event.target instanceof Element && event.target.matches(":focus-visible") && show(event),
  );
  root.addEventListener(
    "click",
    (event) => event.target instanceof Element && event.target.closest("button, [role=button]") && show(),
  );
  root.addEventListener("pointerleave", (event) => event.pointerType === "mouse" && show());
  document.addEventListener("keydown", (event) => event.key !== "Tab" && event.key !== "Shift" && show());
  document.addEventListener("scroll", () => described !== document.activeElement && show(), true);
}
