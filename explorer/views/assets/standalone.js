// An exported page: the player and the overview, with the trace inside the file.

const given = JSON.parse(document.getElementById("trace").textContent);
const root = document.querySelector(".s2s");
const store = createStore(root, { ...given.state, tab: given.state.tab === "attention" ? "attention" : "decode" });
const { text } = given.player;

function frame() {
  const tab = (name) => h("button", { role: "tab", set: { tab: name }, "aria-selected": String(store.state.tab === name) }, text[`tab_${name}`]);
  patch(root, [
    h("header.top", {}, h("h1", {}, document.title), h("div", { role: "tablist" }, tab("decode"), tab("attention"))),
    h("p.note", { hidden: given.player.whole }, text.leaves_out),
    h("div", { id: "player", owned: true }),
  ]);
}

document.body.classList.toggle("dark", matchMedia("(prefers-color-scheme: dark)").matches);
store.subscribe(frame);
frame();
createPlayer(root.lastChild, store).show(given.player);
