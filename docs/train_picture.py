"""Makes train.gif, from screenshots of one drag of lambda on Movies. It takes a few minutes.

python -m docs.train_picture
"""

import io
import tempfile
from pathlib import Path

from PIL import Image
from playwright.sync_api import Page, expect

from tests.browser.driver import Server, chromium, grab, new_page, settle, slider, visit

PICTURE = Path(__file__).with_name("train.gif")
SLIDER = "Lambda (λ)"
FRAME_MILLISECONDS = 120


def drag_frames(page: Page) -> list[Image.Image]:
    """To both ends and back, with the mouse down all the way."""
    legend = page.locator(".lmf-curves-legend")
    expect(legend).to_contain_text("The curves show")
    expect(legend).not_to_contain_text("to go", timeout=900_000)
    first, last = slider(page, SLIDER).evaluate("input => [+input.value, +input.max]")
    drag_to, shots = grab(page, SLIDER), {}
    stops = [*range(first, 0, -1), *range(last), *range(last, first, -1)]
    for stop in dict.fromkeys(stops):
        drag_to(stop / last)
        page.wait_for_timeout(500)
        shots[stop] = Image.open(io.BytesIO(page.screenshot())).convert("RGB")
    return [shots[stop] for stop in stops]


def save(frames: list[Image.Image]) -> None:
    """With one palette, the file holds only the pixels that change."""
    width, height = frames[0].size
    boxes = [(0, top, width, top + height) for top in range(0, height * len(frames), height)]
    sheet = Image.new("RGB", (width, height * len(frames)))
    for frame, box in zip(frames, boxes, strict=True):
        sheet.paste(frame, box)
    first, *rest = map(sheet.quantize(255, Image.Quantize.MAXCOVERAGE).crop, boxes)
    first.save(PICTURE, save_all=True, append_images=rest, duration=FRAME_MILLISECONDS, loop=0)


if __name__ == "__main__":
    with (
        tempfile.TemporaryDirectory() as scratch,
        Server(Path(scratch) / "workspace") as server,
        chromium() as browser,
    ):
        page = new_page(browser, height=910)
        visit(page, server.url)
        for preset in ("Underfit", "Defaults"):  # Only a second run shows changes and grey marks.
            page.get_by_text(preset, exact=True).click()
            settle(page)
        save(drag_frames(page))
