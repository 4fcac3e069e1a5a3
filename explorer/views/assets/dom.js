// Turns the [tag, attributes, children] that Python sends into elements, changing only what differs.
// A string always becomes a text node, so nothing a user types can become markup.

const SVG_TAGS = new Set(["svg", "g", "path", "rect", "line", "text", "image"]);
const NOT_ATTRIBUTES = new Set(["set", "also", "bind", "kind", "act", "args", "key", "value", "checked"]);
// Attribute name -> function(element, value), which fills the element. An `owned` one is filled by its owner.
const widgets = { owned() {} };

function h(selector, attributes = {}, ...children) {
  const [tag, ...classes] = selector.split(".");
  const all = classes.length ? { ...attributes, class: classes.filter(Boolean).join(" ") } : attributes;
  return [tag, all, children.filter((child) => child || child === "")];
}

function patch(parent, nodes) {
  nodes.forEach((node, index) => {
    const old = parent.childNodes[index];
    const element = fits(old, node) ? old : create(node);
    if (element !== old) old ? old.replaceWith(element) : parent.append(element);
    if (typeof node !== "string") update(element, node);
    else if (element.data !== node) element.data = node;
  });
  while (parent.childNodes.length > nodes.length) parent.lastChild.remove();
}

const widgetOf = (attributes) => Object.keys(widgets).find((name) => name in attributes);

function fits(element, node) {
  if (typeof node === "string") return element?.nodeType === Node.TEXT_NODE;
  const [tag, attributes] = node;
  const same = (name) => element.given[name] === attributes[name];
  return element?.localName === tag && ["id", "key", "bind", "type"].every(same) && widgetOf(element.given) === widgetOf(attributes);
}

function create(node) {
  if (typeof node === "string") return document.createTextNode(node);
  const element = SVG_TAGS.has(node[0]) ? document.createElementNS("http://www.w3.org/2000/svg", node[0]) : document.createElement(node[0]);
  element.given = {};
  return element;
}

function update(element, [tag, attributes, children]) {
  const before = element.given;
  element.given = attributes;
  for (const name of Object.keys({ ...before, ...attributes })) {
    const value = attributes[name];
    if (NOT_ATTRIBUTES.has(name) || name in widgets || value === before[name]) continue;
    if (value === false || value == null) element.removeAttribute(name);
    else element.setAttribute(name, value === true ? "" : value);
  }
  const widget = widgetOf(attributes);
  if (widget) widgets[widget](element, attributes[widget]);
  else patch(element, children);
  if ("checked" in attributes) element.checked = attributes.checked;
  // What the user is typing is theirs until they leave the field, or the value is changed for them.
  const typing = element === document.activeElement && tag !== "select" && attributes.value === before.value;
  if ("value" in attributes && !typing && (element.value !== attributes.value || tag === "option")) element.value = attributes.value;
}

function unpack(base64, Type) {
  const text = atob(base64);
  const bytes = new Uint8Array(text.length);
  for (let index = 0; index < text.length; index++) bytes[index] = text.charCodeAt(index);
  return new Type(bytes.buffer);
}

const range = (count) => Array.from({ length: count }, (_, index) => index);
const clamp = (value, low, high) => Math.max(low, Math.min(value, high));
const fill = (template, values) => template.replace(/\{(\w+)\}/g, (_, name) => values[name]);
