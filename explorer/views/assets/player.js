// The transport, and the choice of what to draw. Stepping never asks the server anything.

const PLAY_MILLISECONDS = 1100;
let speaker; // one AudioContext for the page, made on the first click

function playSound(sound, [start, stop] = [0, Infinity]) {
  speaker ??= new AudioContext();
  const samples = (sound.values ??= Float32Array.from(unpack(sound.samples, Int16Array), (value) => value / 32768));
  const buffer = speaker.createBuffer(1, samples.length, sound.rate);
  buffer.copyToChannel(samples, 0);
  sound.playing?.stop();
  sound.playing = Object.assign(speaker.createBufferSource(), { buffer });
  sound.playing.connect(speaker.destination);
  sound.playing.start(0, start, Math.min(stop, buffer.duration) - start);
}

function transport(trace, state, view, playing) {
  const { text } = trace;
  const slot = view.slots[view.slot];
  const table = tableOf(trace, view, nameOf("cross", headOf(trace, state, view, "cross")));
  const looks = table && fill(table.padding ? text.looks_padded : text.looks, { key: trace.keys.labels[table.peaks[slot.row]], share: table.padding?.[slot.row] });
  const button = (symbol, label, step) => h("button", { act: "go", args: step, "aria-label": label, title: label }, symbol);
  const slider = { type: "range", min: 1, max: trace.steps, value: String(state.step), bind: "step", kind: "number", also: { picks: [null, null] } };
  return h(
    "div.card.transport", {},
    h(
      "div.buttons", {},
      button("|◀", text.first, 1), button("◀", text.back, state.step - 1),
      h("button.primary.play", { act: "play" }, playing ? text.pause : text.play),
      button("▶", text.forward, state.step + 1), button("▶|", text.last, trace.steps),
      h("input", { ...slider, "aria-label": text.passes }),
      h("b.count", {}, fill(text.pass, { number: state.step, steps: trace.steps })),
    ),
    h(`p.caption.lane${view.index}`, { "aria-live": playing ? "off" : "polite" }, [view.hypothesis.caption, slot.caption, looks].filter(Boolean).join(" ")),
  );
}

function attentionBar(trace, state) {
  const options = trace.lanes.map((lane, index) => h("option", { value: String(index) }, lane.name));
  return h(
    "div.attention-bar", {},
    h("h2", {}, state.tab === "inside" ? trace.text.lane : trace.text.attention),
    h(`select.lane${state.lane}`, { bind: "lane", kind: "number", value: String(state.lane), "aria-label": trace.text.lane }, ...options),
    trace.sound && h("button.small", { act: "listen" }, trace.text.listen),
    h("span.hint", {}, state.tab === "inside" ? "" : trace.sound ? trace.text.sound_hint : trace.text.reading_hint),
    state.tab !== "inside" && h("span.legend", {}, "0", h("span.ramp"), trace.sound ? trace.text.scale_top : "1", h("span.swatch"), trace.sound?.legend ?? trace.text.masked),
  );
}

// `fetchMore(what, request)` gets heads or thumbnails that a large trace left out. An exported page has none.
function createPlayer(element, store, fetchMore, outdated = () => false) {
  const { state } = store;
  let trace = null;
  let timer = null;
  const activeView = () => viewOf(trace, state, state.lane);

  function render() {
    element.hidden = !trace || !["decode", "attention", "inside"].includes(state.tab);
    if (!trace || outdated()) return; // the step may be meant for the trace that is on its way
    state.step = clamp(state.step ?? Math.ceil(trace.steps / 2), 1, trace.steps);
    state.lane = clamp(state.lane ?? 0, 0, trace.lanes.length - 1);
    const views = trace.lanes.map((_, index) => viewOf(trace, state, index));
    const view = views[state.lane];
    const heads = Object.fromEntries(KINDS.map((kind) => [kind, headOf(trace, state, view, kind)]));
    const kind = state.kind ?? "cross";
    state.at = { lane: state.lane, frame: view.frameIndex, hypothesis: view.hypothesisIndex, slot: view.slot, head: [kind, ...heads[kind]], heads };
    Object.assign(element.dataset, { step: state.step, steps: trace.steps });
    if (element.hidden) return pause();
    const decoding = state.tab === "decode";
    patch(element, [
      transport(trace, state, view, timer !== null),
      h("div.notes", {}, ...trace.notes),
      h("div.lanes", { hidden: !decoding }, ...(decoding ? views.map((each) => laneCard(trace, state, each)) : [])),
      attentionBar(trace, state),
      decoding && h(`div.maps.${trace.sound ? "sound" : ""}`, {}, ...KINDS.map((each) => heatmapCard(trace, view, each, heads[each]))),
      state.tab === "attention" && overview(trace, store, view),
    ].filter(Boolean));
    element.querySelectorAll(".lane").forEach((lane, index) => settleLane(lane, views[index]));
    if (!trace.whole && fetchMore) complete(trace, view, KINDS.map((each) => nameOf(each, heads[each])));
  }

  function complete(asked, view, names) {
    for (const name of names.filter((each) => !(each in ownerOf(asked, view, each).weights))) {
      const { weights } = ownerOf(asked, view, name);
      weights[name] = null; // on its way
      fetchMore("head", { lane: view.index, head: name }).then((table) => (table ? (weights[name] = table) && render() : delete weights[name]));
    }
    const place = { lane: view.index, frame: view.frameIndex, hypothesis: view.hypothesisIndex };
    if (state.tab === "attention" && asked.thumbnails?.key !== JSON.stringify(place)) {
      const wanted = (asked.thumbnails = { key: JSON.stringify(place) });
      fetchMore("thumbnails", place).then((images) => images && (wanted.images = images) && render());
    }
  }

  const go = (step) => store.set({ step: clamp(step, 1, trace.steps), picks: [null, null] });
  function pause() {
    clearInterval(timer);
    timer = null;
  }
  function play() {
    if (timer !== null) return pause(), render();
    timer = setInterval(() => {
      if (state.step + 1 >= trace.steps) pause();
      go(state.step + 1);
    }, PLAY_MILLISECONDS);
    go(state.step < trace.steps ? state.step : 1);
  }
  function walk(by) {
    const { frameIndex: frame, hypothesisIndex: hypothesis, slot, slots } = activeView();
    store.set({ [`picks.${state.lane}`]: { frame, hypothesis, slot: clamp(slot + by, 0, slots.length - 1) } });
  }
  function hear() {
    const view = activeView();
    const span = tableOf(trace, view, nameOf("cross", headOf(trace, state, view, "cross")))?.spans?.[view.slots[view.slot].row];
    if (span) playSound(trace.sound, span);
  }
  function typed(index, form) {
    const text = form.elements[0].value;
    form.reset();
    form.closest(".lane").querySelector('.slot[aria-pressed="true"]').focus(); // the arrow keys step again
    if (text.trim()) store.set(editOf(state, viewOf(trace, state, index), text));
  }
  Object.assign(store.actions, { go, play, hear, typed, save: saveFigure, listen: () => playSound(trace.sound) });

  let pointed = false; // after a mouse click the space bar plays; after the Tab key it presses the button in focus
  document.addEventListener("pointerdown", () => (pointed = true));
  document.addEventListener("keydown", (event) => {
    if (event.key === "Tab") pointed = false;
    const { target } = event;
    const typing = target.matches?.("textarea, input:not([type=range], [type=checkbox], [type=file])");
    if (element.hidden || typing || event.ctrlKey || event.metaKey || event.altKey) return;
    if (event.key === " " && !pointed && target.matches?.("button, summary, select, input")) return;
    const by = { ArrowLeft: -1, ArrowRight: 1 }[event.key];
    const action = by ? () => (event.shiftKey ? walk(by) : go(state.step + by)) : { " ": play, Home: () => go(1), End: () => go(trace.steps) }[event.key];
    if (!action || (by && !pointed && target.matches?.("[type=range], [role=tab]"))) return;
    event.preventDefault();
    action();
  });
  element.addEventListener("pointerover", (event) => {
    const hovered = event.pointerType === "mouse" ? event.target.closest("[data-head]")?.dataset.head : undefined;
    if (trace && hovered !== trace.hovered) (trace.hovered = hovered), render();
  });
  window.addEventListener("resize", render);
  store.subscribe(render);
  return {
    // While the input stays the same, so do the heads: a before and an after must be of the same head.
    show(given, sameInput = false) {
      pause();
      given?.lanes.forEach((lane, index) => {
        if (sameInput && trace?.lanes[index].name === lane.name) lane.opening = trace.lanes[index].opening;
      });
      trace = given && Object.assign(given, { live: Boolean(fetchMore) });
      render();
    },
  };
}
