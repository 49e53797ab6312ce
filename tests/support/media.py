"""Real media files, and the programs that tests need."""

import io
import os
import random
import shutil
import subprocess

import pytest
from PIL import Image


def picture(name="", size=(24, 16), format="PNG", **options):
    """A picture whose pixels depend on `name`."""
    pixels = random.Random(name).randbytes(size[0] * size[1] * 3)
    file = io.BytesIO()
    Image.frombytes("RGB", size, pixels).save(file, format, **options)
    return file.getvalue()


def program(name):
    if path := shutil.which(name):
        return path
    package = {"hg": "mercurial", "svn": "subversion"}.get(name, name)
    message = f"{name} is not installed: sudo apt-get install {package}"
    return pytest.fail(message) if os.environ.get("CI") else pytest.skip(message)


def recording(path, *, video):
    """A moment of video or sound, in the format of the path's extension."""
    source = "testsrc=d=0.2:s=128x96" if video else "sine=d=0.2"
    subprocess.run([program("ffmpeg"), "-v", "error", "-f", "lavfi", "-i", source, path], check=True)
    return path.read_bytes()
