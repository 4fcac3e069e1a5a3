"""A network that delays and drops the page's requests. It lives in the page, so it needs no turn of the test's."""

SCRIPT = """
const network = (window.network = { delay: 0, drop: 0, seed: 1, ...JSON.parse(sessionStorage.network ?? "{}") });
const random = () => (network.seed = (network.seed * 48271) % 2147483647) / 2147483647;
const wait = () => new Promise((done) => setTimeout(done, network.delay * (network.jitter ? random() : 0.5)));
const plain = window.fetch;
window.fetch = async (address, options) => {
  if (!String(address).includes("component_server")) return plain(address, options);
  await wait();
  if (random() < network.drop) throw new TypeError("Failed to fetch");
  const response = await plain(address, options);
  await wait();
  return response;
};
"""


def set_network(page, **conditions):
    """`delay` is in milliseconds, there and back; `drop` is the share of requests lost. A reload keeps both."""
    page.evaluate("given => { sessionStorage.network = JSON.stringify(Object.assign(network, given)) }", conditions)
