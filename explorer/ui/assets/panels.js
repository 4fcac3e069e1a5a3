// A panel is filled by the server, whenever it is in view and the part of the scene that it needs has changed.

const TRACED = ["language", "model", "source", "clip", "prompt", "lanes", "off", "snapshot"];
const valueAt = (state, path) => path.split(".").reduce((object, name) => object?.[name], state);
const keyOf = (state, paths) => JSON.stringify(paths.map((path) => valueAt(state, path) ?? null));

// At most one request of its own is under way; when that ends, the newest scene is asked for next.
function follow(task, keyNow, load) {
  if (task.busy || task.key === keyNow()) return;
  const key = (task.key = keyNow());
  task.busy = true;
  clearTimeout(task.timer);
  load(() => key === keyNow()).then((again) => {
    task.busy = false;
    if (again) task.timer = setTimeout(() => ((task.key = null), task.retry()), again);
    task.retry();
  });
}

function createPanels(page) {
  const { root, store } = page;
  widgets.panel = (element, panel) => (element.panel = panel);

  function refresh(element) {
    const { name, needs, traced, always } = element.panel;
    const inView = always || !element.closest("[data-tab][hidden], #player[hidden]");
    if (!element.isConnected || !inView || (traced && page.shown !== keyOf(store.state, TRACED))) return;
    const task = (element.task ??= { retry: () => refresh(element) });
    const keyNow = () => keyOf(store.state, traced ? [...TRACED, ...needs] : needs);
    follow(task, keyNow, async (current) => {
      element.setAttribute("aria-busy", true);
      const reply = await page.ask(name);
      // A slider's own panel is redrawn only with its latest position, or it would jump back under the hand.
      if (!current()) return void (task.key = null);
      element.setAttribute("aria-busy", false);
      if (reply.nodes) patch(element, reply.nodes);
      if (reply.data?.ended !== task.ended) (task.ended = reply.data?.ended), page.changed();
      page.apply(reply);
      return reply.again || (reply.lost && always ? 3000 : 0);
    });
  }

  return () => {
    root.querySelectorAll("[data-tab]").forEach((part) => (part.hidden = part.dataset.tab !== store.state.tab));
    root.querySelectorAll('[id$="-panel"]').forEach(refresh);
  };
}
