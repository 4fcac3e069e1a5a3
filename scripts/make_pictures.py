"""Remake the README's animation from the running app: python -m scripts.make_pictures"""

import io

from PIL import Image

from benchmarks.serving import chromium, served
from benchmarks.timing import ROOT

with served("app.py") as (address, _), chromium() as browser:
    page = browser.new_page(viewport={"width": 1366, "height": 768})
    page.goto(address)
    steps = int(page.wait_for_selector("#player[data-steps]").get_attribute("data-steps"))
    page.wait_for_selector("#source")
    frames = []
    for key in ["End", "Home", *["ArrowRight"] * (steps - 2)]:  # the finished picture first, for viewers that show one
        page.keyboard.press(key)
        frames.append(Image.open(io.BytesIO(page.screenshot())).convert("RGB"))
palette = frames[0].quantize(255)
first, *others = (frame.quantize(palette=palette, dither=Image.Dither.NONE) for frame in frames)
first.save(
    ROOT / "docs" / "decode.gif", save_all=True, append_images=others, duration=[2500, *[1200] * len(others)], loop=0
)
