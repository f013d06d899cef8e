"""OWLv2 and Grounding DINO, at a tiny size with random weights, held to transformers' own answers."""

import json

import pytest
import torch
import transformers
from videos import footage

import forestep
from forestep.backbones import hub
from forestep.backbones.detector import Detector
from forestep.backbones.pixels import normalised
from forestep.config import DETECTOR, TEXT_ENCODER

SMALL = {"hidden_size": 8, "intermediate_size": 8, "num_hidden_layers": 1, "num_attention_heads": 1}
LEVELS = [0.5] * 3, [0.5] * 3
PHRASES = ["a photo of corn", "a photo of mixing bowl"]


def saved(model, tokenizer, folder):
    model.save_pretrained(folder)
    tokenizer.save_pretrained(folder)
    size = {"shortest_edge": 64, "longest_edge": 128}
    preparation = {"image_mean": LEVELS[0], "image_std": LEVELS[1], "size": size}
    (folder / "preprocessor_config.json").write_text(json.dumps(preparation))
    return model.eval(), tokenizer, str(folder)


@pytest.fixture(scope="module")
def owl(tmp_path_factory):
    torch.manual_seed(0)
    vision = SMALL | {"image_size": 64, "patch_size": 16}
    layout = transformers.Owlv2Config(text_config=SMALL, vision_config=vision, projection_dim=8)
    tokenizer = hub.load(transformers.CLIPTokenizer, DETECTOR)
    return saved(transformers.Owlv2ForObjectDetection(layout), tokenizer, tmp_path_factory.mktemp("owl"))


@pytest.fixture(scope="module")
def dino(tmp_path_factory):
    torch.manual_seed(0)
    swin = transformers.SwinConfig(embed_dim=4, depths=[1] * 3, num_heads=[1] * 3, window_size=2, out_indices=[2, 3])
    sizes = {"d_model": 32, "encoder_ffn_dim": 32, "decoder_ffn_dim": 32, "num_queries": 12, "num_feature_levels": 2}
    layout = transformers.GroundingDinoConfig(
        backbone_config=swin, text_config=transformers.BertConfig(**SMALL), encoder_layers=1, decoder_layers=2, **sizes
    )
    tokenizer = transformers.BertTokenizer(hub.load_tokenizer(TEXT_ENCODER).get_vocab())
    return saved(transformers.GroundingDinoForObjectDetection(layout), tokenizer, tmp_path_factory.mktemp("dino"))


@pytest.fixture(scope="module")
def frame():
    return footage((7, 7.2))[0].resize((64, 64))


@torch.no_grad()
def test_owlv2_gives_the_stock_logits(owl, frame):
    model, tokenizer, folder = owl
    stock = model(**tokenizer(PHRASES, padding=True, return_tensors="pt"), pixel_values=normalised(frame, *LEVELS))
    detector = Detector(folder)
    (regions,) = detector.regions([frame], 576)
    inside = (stock.pred_boxes[0, :, :2] - stock.pred_boxes[0, :, 2:] / 2 < 1).all(1)
    assert torch.allclose(regions.logits(detector.phrases(PHRASES)), stock.logits[0, inside].T, atol=0.02, rtol=0.02)


@torch.no_grad()
def test_grounding_dino_gives_each_phrase_its_best_words_logit(dino, frame):
    model, tokenizer, folder = dino
    stock = model(**tokenizer("corn. mixing bowl.", return_tensors="pt"), pixel_values=normalised(frame, *LEVELS))
    detector = Detector(folder)
    (regions,) = detector.regions([frame], 576, PHRASES)
    expected = torch.stack([stock.logits[0, :, 1], stock.logits[0, :, 3:5].amax(1)]).clamp(min=-8)
    assert torch.allclose(regions.logits(detector.phrases(PHRASES)), expected, atol=1e-3)


@pytest.mark.parametrize("kind", ["owl", "dino"])
def test_either_boxes_a_photo_with_a_warning_about_the_scorer(kind, request, frame, tmp_path):
    frame.resize((96, 64)).save(tmp_path / "a.png")
    steps, config = [{"text": "Stir the corn.", "images": [str(tmp_path / "a.png")]}], request.getfixturevalue(kind)
    with pytest.warns(forestep.ForestepWarning, match=f"fitted over {DETECTOR}"):
        (corn,) = forestep.analyze({"steps": steps}, skip="forecast", config={"detector": config[2]}).entities
    assert 0 <= corn.grounding.score <= 1
    assert "+" in corn.inferred["grounding"].by


def test_a_model_that_is_no_detector_is_named(frame):
    with pytest.raises(forestep.ModelError, match="not a detector"):
        Detector(TEXT_ENCODER).regions([frame], 576)
