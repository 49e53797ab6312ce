"""Files are typed by their bytes."""

import gzip

import pytest
from PIL import Image
from support.media import picture, recording

from pigcrawl.extract.formats import HEAD, sniff
from pigcrawl.extract.images.dimensions import dimensions

PICTURES = {"PNG": "png", "JPEG": "jpg", "GIF": "gif", "WEBP": "webp", "AVIF": "avif", "BMP": "bmp", "TIFF": "tif"}


@pytest.mark.parametrize(("format", "extension"), PICTURES.items())
def test_pictures(format, extension):
    content = picture(size=(40, 30), format=format)
    found = sniff(content[:HEAD], "text/html")
    assert (found.type, found.extension) == ("image", extension)
    assert dimensions(content, found.mime) == (40, 30)


@pytest.mark.parametrize("extension", ["mp4", "mov", "webm", "mkv", "avi", "ogv", "flv", "mpg", "ts", "3gp", "wmv"])
def test_video(extension, tmp_path):
    assert sniff(recording(tmp_path / f"a.{extension}", video=True)[:HEAD], "text/plain").type == "video"


@pytest.mark.parametrize(
    "extension", ["mp3", "mp2", "m4a", "aac", "ogg", "opus", "flac", "wav", "aiff", "wma", "mka", "webm", "ac3"]
)
def test_audio(extension, tmp_path):
    assert sniff(recording(tmp_path / f"a.{extension}", video=False)[:HEAD]).type == "audio"


@pytest.mark.parametrize(
    ("head", "content_type", "type", "extension"),
    [
        (
            b"<?xml version='1.0'?><!-- a --><!DOCTYPE svg [<!ENTITY a 'b'>]>\n<svg xmlns=''>",
            "text/xml",
            "image",
            "svg",
        ),
        (b"<svg></svg><p>A page that starts with an icon", "text/html", "page", "html"),
        (b"\xef\xbb\xbf <!-- a --><HTML>", "image/jpeg", "page", "html"),
        ("<html>".encode("utf-16"), "", "page", "html"),
        (b"<!doctype html>", "text/plain", "page", "html"),
        (b"BMW parts for sale", "text/html", "page", "html"),
        (b"<p>A stray \x01 byte", "text/html", "page", "html"),
        (b"<b> is a tag", "text/plain", "file", "txt"),
        (b"Not found", "image/png", "file", "txt"),
        (b"%PDF-1.4\n", "text/html", "file", "pdf"),
        (gzip.compress(b"a", mtime=0), "text/html", "file", "gz"),
        (b"p { color: red }", "text/css; charset=utf-8", "asset", "css"),
        (b"wOF2\0\1\0\0", "", "asset", "woff2"),
        (b"\xff\x0a\x01\x00", "", "image", "jxl"),
        (b"\0\0\0\x18ftypheix\0\0\0\0", "", "image", "heic"),
        (b"\x01\x02", "../../x", "file", "bin"),
        (b"\x01\x02", "image/x-rare", "image", "bin"),
    ],
)
def test_bytes_decide_and_the_header_only_helps(head, content_type, type, extension):
    found = sniff(head, content_type)
    assert (found.type, found.extension) == (type, extension)


def test_dimensions_are_those_that_a_browser_shows():
    turned = Image.Exif()
    turned[0x0112] = 6
    assert dimensions(picture(size=(40, 30), format="JPEG", exif=turned), "image/jpeg") == (30, 40)
    assert dimensions(b'<svg stroke-width="2" width="12px" height="8">', "image/svg+xml") == (12, 8)
    assert dimensions(b'<svg width="100%" viewBox="0 0 30.4 20">', "image/svg+xml") == (30, 20)
    assert dimensions(picture()[:20], "image/png") is None
