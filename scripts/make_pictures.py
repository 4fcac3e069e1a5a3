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
    frames: list[tuple[Image.Image, int]] = []

    def keep(milliseconds: int) -> None:
        page.mouse.move(0, 0)
        page.wait_for_selector("#player[aria-busy=false]")
        frames.append((Image.open(io.BytesIO(page.screenshot())).convert("RGB"), milliseconds))

    keep(2000)  # the opening picture first, for viewers that show only one
    for key in ["Home", *["ArrowRight"] * (steps - 1)]:
        page.keyboard.press(key)
        keep(1100)
    for name in ("All at once", "In training"):
        page.get_by_role("button", name=name).click()
        keep(3000)
first, *others = (frame.quantize(255, dither=Image.Dither.NONE) for frame, _ in frames)
durations = [milliseconds for _, milliseconds in frames]
first.save(ROOT / "docs" / "overview.gif", save_all=True, append_images=others, duration=durations, loop=0)
