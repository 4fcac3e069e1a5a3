// Numbers to pixels. NaN is a masked cell, and -Infinity one that has not been computed yet.

const PALETTES = {
  light: { zero: [250, 250, 254], top: [46, 42, 140], negative: [178, 84, 0], masked: [200, 204, 212], later: [255, 255, 255], line: [255, 255, 255] },
  dark: { zero: [20, 23, 40], top: [190, 196, 255], negative: [255, 170, 90], masked: [62, 62, 62], later: [30, 35, 46], line: [30, 35, 46] },
};
const rgba = ([red, green, blue]) => (0xff000000 | (blue << 16) | (green << 8) | red) >>> 0;
const mix = (from, to, share) => from.map((value, index) => Math.round(value + (to[index] - value) * share));
for (const palette of Object.values(PALETTES)) {
  const shade = (index) => mix(palette.zero, index < 255 ? palette.negative : palette.top, Math.abs(index - 255) / 255);
  palette.ramp = Uint32Array.from(range(511), (index) => rgba(shade(index)));
}
const palette = () => PALETTES[document.body.classList.contains("dark") ? "dark" : "light"];

function colours(values, top, bottom = 0) {
  const { ramp, masked, later } = palette();
  const [grey, blank] = [rgba(masked), rgba(later)];
  const found = new Uint32Array(values.length);
  for (let index = 0; index < values.length; index++) {
    const value = values[index];
    found[index] = value !== value ? grey : value === -Infinity ? blank : ramp[255 + Math.round(255 * clamp((value - bottom) / (top - bottom), -1, 1))];
  }
  return found;
}

function putPixels(canvas, pixels, width) {
  const height = pixels.length / width;
  if (canvas.width !== width || canvas.height !== height) Object.assign(canvas, { width, height });
  canvas.getContext("2d").putImageData(new ImageData(new Uint8ClampedArray(pixels.buffer), width, height), 0, 0);
}

// One pixel for each cell; CSS scales it.
widgets.pixels = (canvas, { values, width, top }) => putPixels(canvas, colours(values, top), width);
