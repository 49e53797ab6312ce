"""A SigLIP or CLIP model, which embeds pictures and the words that describe them."""

import math
from functools import cached_property, lru_cache
from pathlib import Path

import numpy as np
from PIL import Image
from tokenizers import Tokenizer, Truncation

from pigcrawl.search.models import hub, towers
from pigcrawl.search.models.runtime import Array, unit
from pigcrawl.search.models.weights import Weights
from pigcrawl.search.semantic.vectors import VISUAL

DEFAULT_MODEL = "google/siglip-base-patch16-224"

# SigLIP has learnt the cosine at which a text and a picture are as likely to match as not. CLIP has not.
_CLIP_EVEN_COSINE = 0.28
# A model's own odds are those of one caption among thousands, and give a fair match a chance of 0.001.
_SOFTENING = 8


class PictureEncoder:
    """A model, from its folder. Each of its networks is loaded at its first use. Raises PigcrawlError."""

    def __init__(self, folder: Path, weights: Path) -> None:
        self._folder = folder
        with hub.model_errors(folder):
            self._config = hub.settings(folder / "config.json")
            if (kind := self._config.get("model_type")) not in towers.DEFAULTS:
                raise ValueError(f"its type is {kind}, and not {' or '.join(towers.DEFAULTS)}")
            self._weights, self._is_clip = Weights(weights), kind == "clip"
            #: Identifies the model.
            self.digest = self._weights.digest()
            self._tokenizer = Tokenizer.from_file(str(folder / hub.TOKENIZER)).compile()
            self._scale = math.exp(self._weights["logit_scale"].item())
            self._even = _CLIP_EVEN_COSINE if self._is_clip else -self._weights["logit_bias"].item() / self._scale
            image = hub.settings(folder / "preprocessor_config.json")
            size = image["crop_size" if self._is_clip else "size"]
            side = size if isinstance(size, int) else size["height"]
            #: The arguments that `pixels.square` needs for this model.
            self.shape = side, self._is_clip, image.get("resample", Image.Resampling.BICUBIC)
            self._mean, self._spread = (np.array(image[name], np.float32) for name in ("image_mean", "image_std"))

    def check(self) -> None:
        """Raise PigcrawlError unless it can embed a picture."""
        with hub.model_errors(self._folder):
            self.picture(bytes(3 * self.shape[0] ** 2))

    def picture(self, rgb: bytes) -> Array:
        """The unit vector of what `pixels.square` has given."""
        pixels = np.frombuffer(rgb, np.uint8).reshape(self.shape[0], -1, 3).astype(np.float32)
        return unit(self._picture_tower((pixels / 255 - self._mean) / self._spread))

    def query(self, text: str) -> Array:
        """The unit vector of a picture's description."""
        with hub.model_errors(self._folder):
            tower = self._text_tower
            ids = list(self._tokenizer.encode(text.lower(), padding=None, truncation=Truncation(tower.length)).ids)
            # SigLIP was trained on texts that were all padded to the full length.
            return unit(tower(ids if self._is_clip else ids + [self._padding] * (tower.length - len(ids))))

    def similarity(self, cosines: Array) -> Array:
        """From 0 to 1, where 0.5 is the model's even odds that the words are the picture's caption."""
        return np.asarray(1 / (1 + np.exp((self._even - cosines) * self._scale / _SOFTENING)))

    @cached_property
    def _padding(self) -> int:
        token = hub.settings(self._folder / "tokenizer_config.json")["pad_token"]
        return self._tokenizer.token_to_id(token["content"] if isinstance(token, dict) else token) or 0

    @cached_property
    def _text_tower(self) -> towers.TextTower:
        return towers.TextTower(self._weights, self._config)

    @cached_property
    def _picture_tower(self) -> towers.PictureTower:
        return towers.PictureTower(self._weights, self._config)


def find(model: str, *, may_download: bool) -> PictureEncoder:
    """Load a model by its folder's absolute path or its name on Hugging Face."""
    return _load(*hub.find(model, [hub.SAFETENSORS], VISUAL.command, may_download=may_download))


_load = lru_cache(1)(PictureEncoder)
