// Small functions that know nothing of the page.

/** @param {number} count */
export const range = (count) => Array.from({ length: count }, (_, index) => index);

/** @type {(value: number, low: number, high: number) => number} */
export const clamp = (value, low, high) => Math.max(low, Math.min(value, high));

/** @type {(template: string, values: Record<string, unknown>) => string} */
export const fill = (template, values) => template.replace(/\{(\w+)\}/g, (_, name) => String(values[name]));

/** @param {string} base64 */
export function unpack(base64) {
  const text = atob(base64);
  const bytes = new Uint8Array(text.length);
  for (let index = 0; index < text.length; index++) bytes[index] = text.charCodeAt(index);
  return bytes.buffer;
}

/**
 * Computes a result once for each object, and forgets it with the object.
 * @template {object} K, V
 * @param {(key: K) => V} compute
 * @returns {(key: K) => V}
 */
export function once(compute) {
  const results = new WeakMap();
  return (key) => {
    if (!results.has(key)) results.set(key, compute(key));
    return results.get(key);
  };
}

/** @type {(address: string, name: string) => void} */
export function download(address, name) {
  Object.assign(document.createElement("a"), { href: address, download: name }).click();
}
