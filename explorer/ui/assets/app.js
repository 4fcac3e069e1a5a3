// The app's page. Gradio runs this with `element`, `props`, `server` and `upload` in scope.

const HEAD_START = 60; // milliseconds for which a trace has the server to itself

// A frame or a private window may refuse storage; the page then forgets on reload, and nothing else changes.
function remembered(storage, key, value) {
  try {
    if (value !== undefined) window[storage].setItem(`seq2seq-explorer.${key}`, JSON.stringify(value));
    return JSON.parse(window[storage].getItem(`seq2seq-explorer.${key}`));
  } catch {
    return value ?? null;
  }
}

function createPage(root) {
  const secret = () => [...crypto.getRandomValues(new Uint32Array(4))].map((part) => part.toString(16).padStart(8, "0")).join("");
  const visitor = remembered("localStorage", "visitor") ?? remembered("localStorage", "visitor", secret());
  const language = remembered("localStorage", "language") ?? (navigator.language.startsWith("zh") ? "zh" : "en");
  const store = createStore(root, { language, changes: 0 });
  const page = {
    root,
    store,
    text: {},
    async ask(name, args = null) {
      const reply = await server.ask({ name, visitor, scene: store.state, args }).catch(() => null);
      return reply ?? { error: page.text.no_server, lost: true };
    },
    tell(text, error = false) {
      const close = h("button.small", { act: "dismiss", "aria-label": page.text.dismiss }, "✕");
      patch(root.querySelector("#messages"), text ? [h(error ? "p.note.error" : "p.note.mild", {}, h("span.grows", {}, text), close)] : []);
    },
    apply(reply) {
      if (reply.error || reply.notice) page.tell(reply.error || reply.notice, Boolean(reply.error));
      if (reply.download) download(fileAddress(reply.download), reply.download.split(/[\\/]/).pop());
      if (reply.play) Object.assign((page.audio ??= new Audio()), { src: reply.play }).play();
      store.set(reply.set);
    },
    changed: () => store.set({ changes: store.state.changes + 1 }),
  };
  store.actions.dismiss = () => page.tell("");
  return page;
}

// Gives a function that keeps the player's trace in step with the scene, and says whether it has just asked for one.
function followTrace(page) {
  const { store, root } = page;
  const { state } = store;
  const element = root.querySelector("#player");
  const keyNow = () => keyOf(state, TRACED);
  async function fetchMore(name, request) {
    const key = page.shown;
    const reply = key === keyNow() ? await page.ask(name, request) : {};
    return key === page.shown ? reply.data : null;
  }
  const player = createPlayer(element, store, fetchMore, () => page.shown !== keyNow());
  const input = () => keyOf(state, ["model", "source", "clip"]);
  let good = null; // the last choices that worked for this input
  let told = false;
  const task = { retry: refresh };
  page.retrace = () => (task.key = null);

  function refresh() {
    const idle = !task.busy;
    follow(task, keyNow, async (current) => {
      element.setAttribute("aria-busy", true);
      const reply = await page.ask("trace");
      if (!current()) return void (task.key = null);
      element.setAttribute("aria-busy", Boolean(reply.again));
      if (reply.data) {
        if (told) page.tell("");
        [page.shown, told] = [keyNow(), false];
        player.show(reply.data, good?.input === input());
        good = { input: input(), choices: structuredClone({ lanes: state.lanes, off: state.off, snapshot: state.snapshot, prompt: state.prompt }) };
      } else if (reply.error && good?.input === input()) {
        store.write(good.choices); // a refused option is undone, and the picture that is there stays true
        [task.key, told] = [keyNow(), true];
      } else {
        [page.shown, told, good] = [null, true, null];
        player.show(null); // the old picture would not be of this input
      }
      page.apply(reply);
      return reply.again;
    });
    return idle && task.busy;
  }
  return refresh;
}

async function startApp(root) {
  const page = createPage(root);
  const { store } = page;
  const { state } = store;
  const refreshPanels = createPanels(page);
  let wordsIn = null;
  async function open(saved) {
    const reply = await page.ask("start", { fragment: location.hash, saved });
    if (location.hash) history.replaceState(null, "", location.pathname + location.search); // a reload keeps what the visitor did next
    page.uploadMegabytes = reply.data.upload_megabytes;
    if (!root.firstChild) patch(root, reply.nodes);
    return reply;
  }
  const first = await open(remembered("sessionStorage", "scene"));
  store.write(first.set);
  addActions(page);
  const refreshTrace = followTrace(page);
  store.subscribe(() => {
    // A link holds nearly the whole scene, so the Share panel follows all of it.
    state.shared = state.drawer === "share" ? JSON.stringify({ ...state, shared: null, changes: null }) : null;
    refreshTrace() ? setTimeout(refreshPanels, HEAD_START) : refreshPanels();
    remembered("sessionStorage", "scene", state);
    if (wordsIn === state.language) return;
    if (wordsIn) remembered("localStorage", "language", state.language);
    document.documentElement.lang = wordsIn = state.language;
    page.ask("page_words").then((reply) => (page.text = reply.data ?? page.text));
  });
  page.apply({ error: first.error });
  window.addEventListener("hashchange", async () => location.hash && page.apply(await open(null)));
}

startApp(element.querySelector(".s2s"));
