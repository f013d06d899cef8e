"""Training in bfloat16, where the hardware has it."""

import torch


def mixed_precision(device: torch.device) -> torch.autocast:
    if device.type == "cuda":
        return torch.autocast("cuda", torch.bfloat16, torch.cuda.is_bf16_supported(including_emulation=False))
    return torch.autocast("cpu", torch.bfloat16, bool(torch.cpu.get_capabilities().get("avx512_bf16")))
