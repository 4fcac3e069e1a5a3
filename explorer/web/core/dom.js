// Turns the [tag, attributes, children] that Python sends into elements, changing only what differs.
// A string always becomes a text node, so nothing that a user types can become markup.

import { withTerms } from "./terms.js";

/** @import { Attributes, PageNode } from "../payloads" */
/** @typedef {PageNode | string | false | null | undefined | 0} Child */

const SVG_TAGS = new Set(["svg", "g", "path", "rect", "line", "circle", "text", "tspan", "defs", "clipPath"]);
const NOT_ATTRIBUTES = new Set(["set", "also", "bind", "kind", "act", "args", "key", "value", "checked"]);

/**
 * An attribute of one of these names has its element filled by the function. An `owned` one is filled by its owner.
 * @type {Record<string, (element: any, value: any) => void>}
 */
export const widgets = { owned() {} };

/** The fields that hold typing which the user has not yet confirmed. @type {WeakSet<Element>} */
export const beingTyped = new WeakSet();

/** @type {(selector: string, attributes?: Attributes, ...children: Child[]) => PageNode} */
export function h(selector, attributes = {}, ...children) {
  const [tag, ...classes] = selector.split(".");
  const all = classes.length ? { ...attributes, class: classes.filter(Boolean).join(" ") } : attributes;
  return [tag, all, present(children)];
}

/** @param {Child[]} children */
const present = (children) => /** @type {(PageNode | string)[]} */ (children.filter((child) => child || child === ""));

/** @type {(parent: Element, children: Child[]) => void} */
export function patch(parent, children) {
  const nodes = present(children);
  nodes.forEach((node, index) => {
    const old = parent.childNodes[index];
    const current = fits(old, node) ? old : create(node);
    if (!old) parent.append(current);
    else if (current !== old) old.replaceWith(current);
    if (typeof node !== "string") update(/** @type {Element} */ (current), node);
    else if (current.nodeValue !== node) current.nodeValue = node;
  });
  while (parent.childNodes.length > nodes.length) parent.lastChild?.remove();
}

/** The element that a selector is known to find. @type {(parent: ParentNode, selector: string) => HTMLElement} */
export const find = (parent, selector) => /** @type {HTMLElement} */ (parent.querySelector(selector));

/** @type {(parent: ParentNode, selector: string) => HTMLElement[]} */
export const findAll = (parent, selector) => /** @type {HTMLElement[]} */ ([...parent.querySelectorAll(selector)]);

/** @param {Event} event */
export const targetOf = (event) => /** @type {HTMLInputElement} */ (event.target);

/** @param {Attributes} attributes */
const widgetOf = (attributes) => Object.keys(widgets).find((name) => name in attributes);

/** @type {(old: ChildNode | undefined, node: PageNode | string) => boolean} */
function fits(old, node) {
  if (typeof node === "string") return old?.nodeType === Node.TEXT_NODE;
  const [tag, attributes] = node;
  const { localName, given = {} } = /** @type {Partial<Element>} */ (old ?? {});
  const same = ["id", "key", "bind", "type", "draft"].every((name) => given[name] === attributes[name]);
  return localName === tag && same && widgetOf(given) === widgetOf(attributes);
}

/** @type {(node: PageNode | string) => ChildNode} */
function create(node) {
  if (typeof node === "string") return document.createTextNode(node);
  const [tag] = node;
  return SVG_TAGS.has(tag) ? document.createElementNS("http://www.w3.org/2000/svg", tag) : document.createElement(tag);
}

/** @type {(element: Element, node: PageNode) => void} */
function update(element, [tag, attributes, children]) {
  const before = element.given ?? {};
  if (tag === "g" && before === attributes) return; // the very same drawing
  element.given = attributes;
  for (const name of Object.keys({ ...before, ...attributes })) {
    const value = attributes[name];
    if (NOT_ATTRIBUTES.has(name) || name in widgets || value === before[name]) continue;
    if (value === false || value == null) element.removeAttribute(name);
    else element.setAttribute(name, value === true ? "" : value);
  }
  const widget = widgetOf(attributes);
  if (widget) widgets[widget](element, attributes[widget]);
  else patch(element, withTerms(element, children));

  const field = /** @type {HTMLInputElement} */ (element);
  if ("checked" in attributes) field.checked = attributes.checked;
  // What the user is typing is theirs. A field with a `draft` gets its value from the scene.
  if (!("value" in attributes) || "draft" in attributes || beingTyped.has(element)) return;
  if (field.value !== attributes.value || tag === "option") field.value = attributes.value;
}
