"""Our own running of the backbones, held to transformers' answers."""

import pytest
import torch
import transformers
from torch.nn import functional

from forestep.backbones import hub
from forestep.backbones.detector import Detector
from forestep.backbones.image_text import ImageTextEncoder
from forestep.backbones.inference.arithmetic import Arithmetic
from forestep.backbones.pixels import CLIP_LEVELS, normalised
from forestep.backbones.text import TextEncoder
from forestep.cli.commands import DEMO
from forestep.config import DETECTOR, IMAGE_TEXT_ENCODER, TEXT_ENCODER
from forestep.readers.video import VideoReader
from forestep.vision.boxes import iou

PHRASES = ["a photo of corn", "The cook's 2 crêpes, well-done", "a bowl " * 20]
CPU = torch.device("cpu")


@pytest.fixture(scope="module")
def frame():
    with VideoReader(DEMO.with_suffix(".mp4")) as video:
        return video.frame_at(7).resize((384, 224))


@pytest.fixture(autouse=True)
def _no_gradients():
    with torch.no_grad():
        yield


def test_the_detector_gives_the_stock_models_boxes_and_logits(frame):
    tokens = hub.load(transformers.CLIPTokenizer, DETECTOR)(
        PHRASES, padding=True, truncation=True, max_length=16, return_tensors="pt"
    )
    stock = hub.load(transformers.OwlViTForObjectDetection, DETECTOR)(
        **tokens, pixel_values=normalised(frame, *CLIP_LEVELS), interpolate_pos_encoding=True
    )
    centre, size = stock.pred_boxes[0].chunk(2, -1)
    boxes = torch.cat([centre - size / 2, centre + size / 2], -1).clamp(0, 1)
    detector = Detector()
    (regions,) = detector.regions([frame], 12 * 7)
    assert torch.allclose(regions.boxes, boxes, atol=1e-3)
    assert torch.allclose(regions.logits(detector.phrases(PHRASES)), stock.logits[0].T, atol=0.02)
    quick = Detector(precision="integer")
    (rough,) = quick.regions([frame], 12 * 7)
    best = rough.logits(quick.phrases(PHRASES[:1]))[0].argmax()
    assert stock.logits[0, best, 0] > stock.logits[0, :, 0].max() - 0.2  # the best two boxes all but tie
    assert iou(rough.boxes[best, None], boxes[best, None]) > 0.9


def test_the_matcher_gives_the_stock_models_vectors(frame):
    tokenizer = hub.load_tokenizer(IMAGE_TEXT_ENCODER)
    tokenizer.enable_padding(length=64, pad_id=1)
    pixels = normalised(frame.resize((224, 224)), (0.5,) * 3, (0.5,) * 3)
    ids = torch.tensor([tokenizer.encode(text.lower()).ids for text in PHRASES])
    stock = hub.load(transformers.SiglipModel, IMAGE_TEXT_ENCODER)(input_ids=ids, pixel_values=pixels)
    for precision, least in (("full", 0.9999), ("integer", 0.97)):
        image_text = ImageTextEncoder(precision=precision)
        assert image_text.picture(frame) @ stock.image_embeds[0] > least
        assert functional.cosine_similarity(image_text.texts(PHRASES), stock.text_embeds).min() > least


def test_the_text_encoder_gives_the_stock_models_states():
    encoder = TextEncoder()
    ids, mask, _ = encoder.pieces([text.split() for text in PHRASES])
    stock = hub.load(transformers.AutoModel, TEXT_ENCODER)(input_ids=ids, attention_mask=mask)
    assert torch.allclose(encoder.model(ids, mask)[mask], stock.last_hidden_state[mask], atol=1e-4)


@pytest.mark.parametrize(
    ("instructions", "chosen"),
    [([], "float32"), (["avx2"], "int8 and float32"), (["avx512_vnni", "avx512_bf16"], "int8 and bfloat16")],
)
def test_a_cpu_is_given_only_the_arithmetic_that_it_has(monkeypatch, instructions, chosen):
    monkeypatch.setattr(torch.cpu, "get_capabilities", lambda: dict.fromkeys(instructions, True))
    assert (str(Arithmetic.choose(CPU, "integer")), str(Arithmetic.choose(CPU, "full"))) == (chosen, "float32")


@pytest.mark.parametrize("dtype", [torch.float32, torch.bfloat16])
def test_one_huge_token_spoils_no_other_in_eight_bits(dtype):
    chance = torch.Generator().manual_seed(0)
    weight, bias, inputs = (torch.randn(*shape, generator=chance) for shape in ((32, 64), (32,), (1, 20, 64)))
    inputs[0, 0] *= 10_000
    inputs[0, 1] = 0
    exact = functional.linear(inputs, weight, bias)
    rough = Arithmetic(CPU, dtype, is_integer=True).linear(weight, bias)(inputs.to(dtype))
    assert ((rough - exact).norm(dim=-1) / exact.norm(dim=-1)).max() < 0.03
