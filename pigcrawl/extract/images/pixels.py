"""An image's pixels, as a model takes them."""

from pathlib import Path

from PIL import Image, ImageOps, ImageStat

from pigcrawl.extract.images.decoding import decoded, made_from

# Ink that is lighter than this would not show on white.
_LIGHT = 230


def square(source: bytes | Path, side: int, is_cropped: bool, resampling: int) -> bytes:
    """The RGB bytes of the image, squeezed or cropped to a square. Empty if the file cannot be decoded."""

    def make(image: Image.Image) -> bytes:
        resize = ImageOps.fit if is_cropped else Image.Image.resize
        return resize(upright(image, 2 * side), (side, side), Image.Resampling(resampling)).tobytes()

    return made_from(source, make, even_if_cut=True)


def upright(image: Image.Image, least_side: int) -> Image.Image:
    """The image in RGB, turned as its EXIF says. A large JPEG is decoded at a fraction, down to `least_side`."""
    image.draft(None, (least_side, least_side))
    image = ImageOps.exif_transpose(decoded(image))
    if image.mode == "RGB":
        return image
    alpha = image.getchannel("A")
    is_light = alpha.getbbox() and ImageStat.Stat(image.convert("L"), alpha).mean[0] > _LIGHT
    flat = Image.new("RGB", image.size, "black" if is_light else "white")
    flat.paste(image, mask=alpha)
    return flat
