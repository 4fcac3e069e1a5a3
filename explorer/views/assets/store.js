// The page's state, and the wiring of `set`, `bind` and `act` attributes to it.

function createStore(root, state) {
  const listeners = [];
  const store = {
    root,
    state,
    actions: {},
    subscribe: (listener) => listeners.push(listener),
    // Changes are by path: {"lanes.0.decoder": "beam"}.
    write(changes) {
      for (const [path, value] of Object.entries(changes)) {
        const names = path.split(".");
        if (names.some((name) => name in Object.prototype)) continue;
        const owner = names.slice(0, -1).reduce((object, name) => (object[name] ??= {}), state);
        owner[names.at(-1)] = structuredClone(value);
      }
    },
    set(changes = {}) {
      store.write(changes);
      listeners.forEach((listener) => listener());
    },
    act: (name, ...values) => (store.actions[name] ?? store.fallback(name))(...values),
  };

  function valueOf(field) {
    if (field.type === "checkbox") return field.checked;
    if (field.given.kind === "number") return field.value === "" ? null : Number(field.value);
    return field.value;
  }

  root.addEventListener("click", (event) => {
    const button = event.target.closest("button");
    if (!button?.given) return;
    if (button.given.set) store.set(button.given.set);
    if (button.given.act) store.act(button.given.act, button.given.args, button);
  });
  const edited = (live) => (event) => {
    const field = event.target;
    if (!field.given || (field.type === "range") !== live) return;
    if (field.given.bind) store.set({ ...field.given.also, [field.given.bind]: valueOf(field) });
    if (field.given.act) store.act(field.given.act, field.given.args, field);
  };
  root.addEventListener("change", edited(false));
  root.addEventListener("input", edited(true));
  root.addEventListener("submit", (event) => {
    event.preventDefault();
    store.act(event.target.given.act, event.target.given.args, event.target);
  });
  root.addEventListener("pointerover", (event) => light(root, [event.target.closest("[data-token]")?.dataset.token]));
  return store;
}

// The same token lights up in every view.
function light(root, tokens) {
  root.querySelectorAll(".lit").forEach((element) => element.classList.remove("lit"));
  for (const token of tokens.filter(Boolean)) {
    root.querySelectorAll(`[data-token="${token}"]`).forEach((element) => element.classList.add("lit"));
  }
}
