"""Real model code with random weights, for the other watch benchmarks.

Needs timm, transformers and diffusers.
"""

import importlib.util
import sys
from collections.abc import Callable
from typing import Any
from unittest import mock

import torch

Step = Callable[[], Any]


def _timm() -> Any:
    """timm imports torchvision to load data, which is not done here, so it may be missing."""
    if "timm" not in sys.modules and importlib.util.find_spec("torchvision") is None:
        parts = "", ".ops", ".ops.misc", ".transforms", ".transforms.functional", ".datasets"
        hollow = {f"torchvision{part}": mock.MagicMock() for part in parts}
        hollow["torchvision.ops.misc"].FrozenBatchNorm2d = type(
            "FrozenBatchNorm2d", (torch.nn.Module,), {}
        )
        hollow["torchvision"].transforms = hollow["torchvision.transforms"]
        for name in ("ToTensor", "RandomCrop"):
            setattr(hollow["torchvision.transforms"], name, type(name, (), {}))
        sys.modules.update(hollow)
        importlib.import_module("timm")
        for name in hollow:
            del sys.modules[name]
    return importlib.import_module("timm")


def _classifier_step(
    model: torch.nn.Module, optimizer: torch.optim.Optimizer, images: torch.Tensor
) -> Step:
    labels = torch.randint(1000, (len(images),)).to(images.device)

    def step() -> None:
        optimizer.zero_grad()
        torch.nn.functional.cross_entropy(model(images), labels).backward()
        optimizer.step()

    return step


def resnet18(device: str, dtype: torch.dtype, batch: int = 2, pixels: int = 64) -> Step:
    """One training step."""
    model = _timm().create_model("resnet18").to(device, dtype)
    optimizer = torch.optim.SGD(model.parameters(), lr=0.01, momentum=0.9, weight_decay=1e-4)
    images = torch.randn(batch, 3, pixels, pixels).to(device, dtype)
    return _classifier_step(model, optimizer, images)


def convnext_atto(device: str, dtype: torch.dtype, batch: int = 2, pixels: int = 64) -> Step:
    """One training step."""
    model = _timm().create_model("convnext_atto").to(device, dtype)
    optimizer = torch.optim.AdamW(model.parameters(), lr=1e-4)
    images = torch.randn(batch, 3, pixels, pixels).to(device, dtype)
    return _classifier_step(model, optimizer, images)


def llama(device: str, dtype: torch.dtype, width: int = 256, tokens: int = 32) -> Step:
    """One training step of two layers, at batch 2."""
    from transformers import LlamaConfig, LlamaForCausalLM

    config = LlamaConfig(
        vocab_size=4 * width,
        hidden_size=width,
        intermediate_size=2 * width,
        num_hidden_layers=2,
        num_attention_heads=4,
        num_key_value_heads=2,
    )
    model: Any = LlamaForCausalLM(config)
    model.to(device, dtype).train()
    optimizer = torch.optim.AdamW(model.parameters(), lr=1e-4)
    text = torch.randint(config.vocab_size, (2, tokens)).to(device)

    def step() -> None:
        optimizer.zero_grad()
        model(text, labels=text).loss.backward()
        optimizer.step()

    return step


def _distilgpt2(device: str, dtype: torch.dtype, **changes: Any) -> Any:
    from transformers import GPT2Config, GPT2LMHeadModel

    return GPT2LMHeadModel(GPT2Config(**{"n_layer": 6} | changes)).to(device, dtype)


def distilgpt2(device: str, dtype: torch.dtype, batch: int = 2, tokens: int = 16) -> Step:
    """One training step."""
    model = _distilgpt2(device, dtype).train()
    optimizer = torch.optim.AdamW(
        model.parameters(), lr=1e-4, eps=1e-4 if dtype == torch.float16 else 1e-8
    )
    text = torch.randint(model.config.vocab_size, (batch, tokens)).to(device)

    def step() -> None:
        optimizer.zero_grad()
        model(text, labels=text).loss.backward()
        optimizer.step()

    return step


def decoder(device: str, dtype: torch.dtype, **changes: Any) -> Step:
    """A prompt with a gradient, and then tokens one at a time from the key-value cache."""
    model = _distilgpt2(device, dtype, n_layer=1, **changes).eval()
    text = torch.randint(model.config.vocab_size, (2, 19)).to(device)
    mask = torch.ones_like(text)
    mask[0, :3] = 0

    def step() -> None:
        model(text, labels=text).loss.backward()
        model.generate(text, attention_mask=mask, max_new_tokens=3, do_sample=False, pad_token_id=0)

    return step


def unet(device: str, dtype: torch.dtype, widths: tuple[int, ...] = (64, 128)) -> Step:
    """One denoising step of Stable Diffusion's UNet, with fewer and narrower blocks."""
    from diffusers import UNet2DConditionModel

    model = UNet2DConditionModel(
        block_out_channels=widths,
        down_block_types=("CrossAttnDownBlock2D", "DownBlock2D"),
        up_block_types=("UpBlock2D", "CrossAttnUpBlock2D"),
        layers_per_block=1,
        cross_attention_dim=768,
        attention_head_dim=2,
    ).to(device, dtype)
    latents, words = (
        torch.randn(2, 4, 8, 8).to(device, dtype),
        torch.randn(2, 77, 768).to(device, dtype),
    )
    return lambda: model(latents, 500, words).sample.square().mean().backward()


def vae(device: str, dtype: torch.dtype, widths: tuple[int, ...] = (32, 64)) -> Step:
    """An image through Stable Diffusion's autoencoder and back."""
    from diffusers import AutoencoderKL

    blocks = {
        "down_block_types": ("DownEncoderBlock2D",) * 2,
        "up_block_types": ("UpDecoderBlock2D",) * 2,
    }
    model = AutoencoderKL(block_out_channels=widths, **blocks).to(device, dtype)
    image = torch.randn(1, 3, 24, 24).to(device, dtype)
    return lambda: (model(image, sample_posterior=True).sample - image).abs().mean().backward()


def layers(device: str, dtype: torch.dtype) -> Step:
    """Layers and optimizers that reach a device's own overloads; half dtypes by autocast too."""
    nn = torch.nn
    flat = [
        nn.LSTM(64, 64, 2),
        nn.GRU(64, 64),
        nn.TransformerEncoderLayer(64, 2, 128, 0.0),
        nn.RMSNorm(64),
    ]
    images = nn.Sequential(
        nn.Conv2d(8, 32, 3), nn.BatchNorm2d(32), nn.GroupNorm(4, 32), nn.SiLU(), nn.MaxPool2d(2)
    )

    def train(model: Any, x: torch.Tensor, **options: Any) -> None:
        optimizer = torch.optim.AdamW(model.to(device, x.dtype).parameters(), eps=1e-4, **options)
        with torch.autocast(torch.device(device).type, dtype, enabled=x.dtype != dtype):
            result = model(x)
            loss = (result[0] if isinstance(result, tuple) else result).float().sin().mean()
        optimizer.zero_grad()
        loss.backward()
        nn.utils.clip_grad_norm_(model.parameters(), 1.0)
        optimizer.step()
        with torch.inference_mode():
            model.eval()(x)
        model.train()

    def step() -> None:
        for kept in dict.fromkeys([torch.float32, dtype]):
            for model in flat:
                train(model, torch.randn(12, 4, 64).to(device, kept), fused=True)
            train(images, torch.randn(4, 8, 16, 16).to(device, kept).requires_grad_(), foreach=True)

    return step
