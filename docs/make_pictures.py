"""Make the README's animation and the tutorial's pictures: `python -m docs.make_pictures`, with the test extras."""

import io
import shutil
import tempfile
from pathlib import Path

from PIL import Image

from tests import driving, tutorial

#: A link, the slider to move there, and the key presses that make its frames.
TOUR = (
    ("view=genealogy&tau=0.8&L=1&n_a=3&n_b=3", "L", ["ArrowRight"] * 5),
    ("view=survival&tau=0.5&L=1&n_a=4&n_b=4", "tau", ["ArrowLeft"] * 7),
    ("view=bias&tau=0.1&L=1&n_a=2&n_b=2", "tau", ["ArrowRight"] * 7),
    ("view=concatenation&beta=0.02", "beta", ["ArrowRight"] * 6),
    ("view=trees", "L", []),
)

frames, milliseconds = [], []
with driving.serving() as server, driving.chromium() as browser:
    tab = driving.Tab(browser, server.url, width=1280, height=800)
    for link, slider, keys in TOUR:
        tab.open(link)
        for key in (None, *keys):
            if key:
                tab.page.locator(f"#slide-{slider}").press(key)
            tab.settle().pictures()
            frames.append(Image.open(io.BytesIO(tab.page.screenshot())).convert("RGB"))
            milliseconds.append(400 if key else 1500)
        milliseconds[-1] += 1200

here = Path(__file__).parent
paletted = [frame.quantize(128, Image.Quantize.FASTOCTREE, dither=Image.Dither.NONE) for frame in frames]
paletted[0].save(here / "tour.gif", save_all=True, append_images=paletted[1:], duration=milliseconds, loop=0)

with tempfile.TemporaryDirectory() as folder:
    list(tutorial.steps(Path(folder)))
    for picture in Path(folder).glob("*.svg"):
        shutil.copy(picture, here / "pictures")
