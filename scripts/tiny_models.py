"""Write the tests' tiny models, with the vectors that the library `transformers` gives for them.

Their weights are random. Usage, where PyTorch and transformers are installed: python scripts/tiny_models.py
"""

import json
from pathlib import Path

import torch
import transformers
from PIL import Image

PROJECT = Path(__file__).resolve().parents[1]
MODELS = PROJECT / "tests" / "fixtures" / "models"
TEXT, PICTURE = "a grey heron", PROJECT / "examples" / "sample_site" / "pictures" / "heron.png"
SIZES = {"hidden_size": 16, "intermediate_size": 16, "num_hidden_layers": 2, "num_attention_heads": 2}
WORDS = ["<s>", "<pad>", "</s>", "<unk>", *TEXT.split()]


def save(name, model):
    """Save the model with new weights and a tokenizer. Returns its folder, and the ids of TEXT."""
    for weights in model.eval().parameters():
        weights.data = torch.randn_like(weights) / 2
    model.save_pretrained(folder := MODELS / name)
    vocabulary = {word: number for number, word in enumerate(WORDS)}
    tokenizer = {
        "version": "1.0",
        "added_tokens": [],
        "pre_tokenizer": {"type": "Whitespace"},
        "post_processor": {"type": "BertProcessing", "cls": ["<s>", 0], "sep": ["</s>", 2]},
        "model": {
            "type": "WordPiece",
            "vocab": vocabulary,
            "unk_token": "<unk>",
            "continuing_subword_prefix": "##",
            "max_input_chars_per_word": 100,
        },
    }
    (folder / "tokenizer.json").write_text(json.dumps(tokenizer))
    return folder, torch.tensor([[0, *(vocabulary[word] for word in TEXT.split()), 2]])


def unit(vector):
    return (vector / vector.norm()).flatten().tolist()


def main():
    torch.manual_seed(0)
    text = SIZES | {"vocab_size": len(WORDS), "bos_token_id": 0, "pad_token_id": 1, "eos_token_id": 2}
    roberta = transformers.XLMRobertaModel(transformers.XLMRobertaConfig(**text), add_pooling_layer=False)
    _, ids = save("xlm-roberta", roberta)
    expected = {"xlm-roberta": unit(roberta(ids).last_hidden_state.mean(1))}

    vision = SIZES | {"image_size": 16, "patch_size": 8}
    clip = transformers.CLIPModel(transformers.CLIPConfig(text_config=text, vision_config=vision, projection_dim=8))
    folder, ids = save("clip", clip)
    processor = transformers.CLIPImageProcessor(size={"shortest_edge": 16}, crop_size={"height": 16, "width": 16})
    processor.save_pretrained(folder)
    pixels = processor(Image.open(PICTURE).convert("RGB"), return_tensors="pt")["pixel_values"]
    expected["clip text"] = unit(clip.text_projection(clip.text_model(ids).last_hidden_state[:, -1]))
    expected["clip picture"] = unit(clip.visual_projection(clip.vision_model(pixels).pooler_output))
    (MODELS / "expected.json").write_text(json.dumps(expected))


if __name__ == "__main__":
    main()
