"""Our networks give the vectors that the library `transformers` gives for the same weights."""

import json
import shutil

import pytest
from PIL import Image, ImageDraw
from support.crawls import PROJECT
from support.media import saved
from support.models import TINY

from pigcrawl import PigcrawlError
from pigcrawl.extract.images import pixels
from pigcrawl.search.semantic import conventions, encoder, picture_encoder

EXPECTED = json.loads((TINY / "expected.json").read_text())


def test_xlm_roberta():
    model = encoder.find(str(TINY / "xlm-roberta"), may_download=False)
    assert model.query("a grey heron") == pytest.approx(EXPECTED["xlm-roberta"], abs=1e-4)


def test_clip():
    model = picture_encoder.find(str(TINY / "clip"), may_download=False)
    rgb = pixels.square(PROJECT / "examples" / "sample_site" / "pictures" / "heron.png", *model.shape)
    assert model.query("A grey heron") == pytest.approx(EXPECTED["clip text"], abs=1e-4)
    # The crop is rounded to whole pixels there, and not here.
    assert model.picture(rgb) == pytest.approx(EXPECTED["clip picture"], abs=0.02)


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("config.json", "{", "cannot use the model"),
        ("config.json", '{"model_type": "vit"}', "its type is vit, and not siglip or clip"),
        ("preprocessor_config.json", "{}", "it lacks 'crop_size'"),
        ("model.safetensors", "cut", "cannot use the model"),
        ("tokenizer.json", "[]", "cannot use the model"),
    ],
)
def test_a_damaged_model_gives_one_line(tmp_path, name, content, message):
    folder = shutil.copytree(TINY / "clip", tmp_path / "model")
    (folder / name).write_text(content)
    with pytest.raises(PigcrawlError, match=message):
        picture_encoder.find(str(folder), may_download=False)


@pytest.mark.parametrize(
    ("folder", "file", "content", "expected"),
    [
        (
            "mine",
            "config_sentence_transformers.json",
            '{"prompts": {"query": "Q: ", "document": "D: "}}',
            ("Q: ", "D: "),
        ),
        ("mine", "README.md", 'Start each text with "query: " or "passage: ".', ("query: ", "passage: ")),
        ("multilingual-e5-base", "README.md", "", ("query: ", "passage: ")),
        ("release5", "config_sentence_transformers.json", '{"prompts": {}}', ("", "")),
    ],
)
def test_a_models_prefixes_are_found(tmp_path, folder, file, content, expected):
    (tmp_path / folder).mkdir()
    (tmp_path / folder / file).write_text(content)
    assert conventions.prefixes(tmp_path / folder) == expected


@pytest.mark.parametrize(("ink", "ground"), [("black", 255), ("white", 0)])
def test_a_transparent_picture_gets_a_ground_that_shows_it(ink, ground):
    image = Image.new("RGBA", (80, 80))
    ImageDraw.Draw(image).circle((40, 40), 20, ink)
    assert pixels.square(saved(image), 16, False, Image.Resampling.BICUBIC)[0] == ground
