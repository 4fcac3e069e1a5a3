// Wires the `set`, `bind`, `act` and `draft` attributes of controls to the store.

import { beingTyped, findAll, targetOf } from "./dom.js";

/** @import { Store } from "./store.js" */

/** @param {HTMLInputElement} field */
function valueIn(field) {
  if (field.type === "checkbox") return field.checked;
  if (field.given?.kind === "number") return field.value === "" ? null : Number(field.value);
  return field.value;
}

/** @type {(root: HTMLElement, store: Store) => void} */
export function listenToControls(root, store) {
  /** @param {HTMLInputElement} field */
  function confirm(field) {
    const { bind, also, act, args } = field.given ?? {};
    beingTyped.delete(field);
    const command = field.querySelector("option:checked")?.given?.set; // an option that is no value, but a command
    if (command) {
      field.value = field.given?.value;
      return store.set(command);
    }
    if (bind) store.set({ ...also, [bind]: valueIn(field) });
    if (act) store.act(act, args, field);
  }

  root.addEventListener("keydown", (event) => {
    if (event.key === "Enter" && targetOf(event).matches("[role=button]")) store.set(targetOf(event).given?.set);
  });
  root.addEventListener("click", (event) => {
    const button = targetOf(event).closest("button, [role=button]");
    const { set, act, args } = button?.given ?? {};
    if (set) store.set(set);
    if (act && button) store.act(act, args, button);
  });
  root.addEventListener("input", (event) => {
    const field = targetOf(event);
    if (field.type === "range") confirm(field);
    else if (field.given?.draft) store.act("type", field.given.draft, field);
    else if (field.localName !== "select") beingTyped.add(field);
  });
  root.addEventListener("change", (event) => targetOf(event).type !== "range" && confirm(targetOf(event)));
  root.addEventListener("focusout", (event) => beingTyped.delete(targetOf(event)));
  root.addEventListener("submit", (event) => {
    const form = targetOf(event);
    event.preventDefault();
    store.act(form.given?.act, form.given?.args, form);
  });
  root.addEventListener("pointerover", (event) => {
    light(root, [targetOf(event).closest("[data-token]")?.getAttribute("data-token")]);
  });
}

/** The same token lights up in every view. @type {(root: Element, tokens: unknown[]) => void} */
export function light(root, tokens) {
  for (const element of findAll(root, ".lit")) element.classList.remove("lit");
  for (const token of tokens.filter(Boolean)) {
    for (const element of findAll(root, `[data-token="${token}"]`)) element.classList.add("lit");
  }
}
