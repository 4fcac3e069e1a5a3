// What the browser remembers. A frame or a private window may refuse storage; the page then forgets on reload.

/** @typedef {"localStorage" | "sessionStorage"} Place */

/** @type {(place: Place, name: string) => any} */
export function recall(place, name) {
  try {
    return JSON.parse(window[place].getItem(`seq2seq-explorer.${name}`) ?? "null");
  } catch {
    return null;
  }
}

/** @type {<T>(place: Place, name: string, value: T) => T} */
export function remember(place, name, value) {
  try {
    window[place].setItem(`seq2seq-explorer.${name}`, JSON.stringify(value));
  } catch {
    // nothing else changes
  }
  return value;
}
