"""Shrinking a screenshot."""

import io

from PIL import Image, ImageChops, ImageDraw
from support.media import scene

from pigcrawl.extract.images.screenshots import shrunk


def page(photograph=None):
    image = Image.new("RGB", (600, 400), "white")
    draw = ImageDraw.Draw(image)
    draw.rectangle((10, 10, 590, 120), "#fafafa")
    for line, colour in enumerate(["black", "#0064a5", "#ec5800", "#666"] * 4):
        draw.text((20, 20 + 22 * line), "The ferry leaves the north quay at dawn. " * 2, colour, font_size=15)
    if photograph:
        image.paste(Image.blend(photograph.resize((300, 200)), Image.effect_noise((300, 200), 30).convert("RGB"), 0.2))
    image.save(png := io.BytesIO(), "PNG", compress_level=1)
    return image, png.getvalue()


def test_text_and_flat_colours_keep_their_look_in_a_smaller_png():
    image, png = page()
    small = Image.open(io.BytesIO(made := shrunk(png)))
    assert small.format == "PNG" and len(made) < 0.6 * len(png)
    assert [small.convert("RGB").getpixel(each) for each in ((0, 0), (12, 12))] == [(255, 255, 255), (250, 250, 250)]
    assert max(most for _, most in ImageChops.difference(image, small.convert("RGB")).getextrema()) < 20


def test_a_page_with_a_photograph_gets_no_palette():
    image, png = page(scene("a"))
    small = Image.open(io.BytesIO(made := shrunk(png)))
    assert (small.format, small.size) == ("WEBP", image.size) and len(made) < len(png) / 2
