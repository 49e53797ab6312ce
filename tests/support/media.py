"""Real media files, and the programs that tests need."""

import io
import os
import random
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from PIL import Image, ImageDraw


def picture(name="", size=(24, 16), format="PNG", **options):
    """The bytes of a small image of random pixels, with `name` as the seed."""
    pixels = random.Random(name).randbytes(size[0] * size[1] * 3)
    file = io.BytesIO()
    Image.frombytes("RGB", size, pixels).save(file, format, **options)
    return file.getvalue()


def scene(name, size=(480, 360)):
    """An image of shapes on a smooth background, which survives resizing as a photograph does."""
    chance = random.Random(name)
    image = Image.frombytes("RGB", (4, 3), chance.randbytes(36)).resize(size, Image.Resampling.BICUBIC)
    for _ in range(12):
        x, y, radius = chance.randrange(size[0]), chance.randrange(size[1]), chance.randrange(10, 60)
        ImageDraw.Draw(image).circle((x, y), radius, fill=tuple(chance.randbytes(3)))
    return image


def saved(image, format="PNG", scale=1, **options):
    file = io.BytesIO()
    image.resize((round(image.width * scale), round(image.height * scale))).save(file, format, **options)
    return file.getvalue()


def program(name):
    if path := shutil.which(name):
        return path
    package = {"hg": "mercurial", "svn": "subversion", "tesseract": "tesseract-ocr"}.get(name, name)
    return missing(f"{name} is not installed: sudo apt-get install {package}")


def peer(name):
    path = Path(sys.prefix, "peers", "bin", name)
    return path if path.exists() else missing(f"{name} is not installed: make peers")


def missing(message):
    return pytest.fail(message) if os.environ.get("CI") else pytest.skip(message)


def recording(path, *options, video):
    """Write and return 0.2 s of video or audio, in the format of the path's extension."""
    source = "testsrc=d=0.2:s=128x96" if video else "sine=d=0.2"
    subprocess.run([program("ffmpeg"), "-v", "error", "-f", "lavfi", "-i", source, *options, path], check=True)
    return path.read_bytes()
