"""The speed suite: ordinary TorchScript, which Taper and PyTorch both run unchanged.

`NAME_inputs` makes the arguments of each workload.
"""

import math

import torch
import torch.nn.functional as F
from torch import Tensor


def workload_names() -> list[str]:
    """The fused workloads, and then three that are all overhead."""
    return [
        "var_rows",
        "var_columns",
        "var_all",
        "standardize",
        "residual_layer_norm",
        "rms_norm",
        "masked_softmax",
        "cross_entropy",
        "group_norm_silu",
        "bias_gelu",
        "swiglu",
        "lstm_gates",
        "rotary",
        "box_iou",
        "black_scholes",
        "pair_energy",
        "stencil",
        "adam_step",
        "symmetrize",
        "normalize_image",
        "small_var",
        "small_recurrence",
        "scalar_loop",
    ]


def random_boxes(count: int) -> Tensor:
    corner = torch.rand(count, 2) * 100
    return torch.cat([corner, corner + 1 + torch.rand(count, 2) * 30], 1)


def one_to_two(count: int) -> Tensor:
    return 1 + torch.rand(count, dtype=torch.float64)


def var_rows(x: Tensor) -> Tensor:
    return torch.var(x, dim=-1)


def var_rows_inputs() -> tuple[Tensor]:
    return (torch.randn(2048, 1024),)


def var_columns(x: Tensor) -> Tensor:
    return torch.var(x, dim=0)


def var_columns_inputs() -> tuple[Tensor]:
    return (torch.randn(2048, 1024),)


def var_all(x: Tensor) -> Tensor:
    return torch.var(x)


def var_all_inputs() -> tuple[Tensor]:
    return (torch.randn(2048, 1024),)


def standardize(x: Tensor) -> Tensor:
    return (x - x.mean(-1, keepdim=True)) / torch.sqrt(x.var(-1, keepdim=True) + 1e-5)


def standardize_inputs() -> tuple[Tensor]:
    return (torch.randn(1024, 1000),)


def residual_layer_norm(x: Tensor, residual: Tensor, weight: Tensor, bias: Tensor) -> Tensor:
    return F.layer_norm(x + residual, [x.size(-1)], weight, bias)


def residual_layer_norm_inputs() -> tuple[Tensor, Tensor, Tensor, Tensor]:
    return torch.randn(1024, 768), torch.randn(1024, 768), torch.randn(768), torch.randn(768)


def rms_norm(x: Tensor, weight: Tensor) -> Tensor:
    wide = x.float()
    return (wide * torch.rsqrt(wide.pow(2).mean(-1, keepdim=True) + 1e-6)).to(x.dtype) * weight


def rms_norm_inputs() -> tuple[Tensor, Tensor]:
    return torch.randn(512, 4096).half(), torch.randn(4096).half()


def masked_softmax(scores: Tensor, mask: Tensor) -> Tensor:
    return torch.softmax((scores / math.sqrt(64.0)).masked_fill(mask, float("-inf")), dim=-1)


def masked_softmax_inputs() -> tuple[Tensor, Tensor]:
    return torch.randn(4, 12, 197, 197), torch.ones(197, 197).triu(1).bool()


def cross_entropy(logits: Tensor, target: Tensor) -> Tensor:
    return F.cross_entropy(logits, target)


def cross_entropy_inputs() -> tuple[Tensor, Tensor]:
    return torch.randn(128, 32000), torch.randint(32000, [128])


def group_norm_silu(x: Tensor, weight: Tensor, bias: Tensor) -> Tensor:
    return F.silu(F.group_norm(x, 32, weight, bias))


def group_norm_silu_inputs() -> tuple[Tensor, Tensor, Tensor]:
    return torch.randn(2, 128, 64, 64), torch.randn(128), torch.randn(128)


def bias_gelu(x: Tensor, bias: Tensor) -> Tensor:
    return F.gelu(x + bias)


def bias_gelu_inputs() -> tuple[Tensor, Tensor]:
    return torch.randn(512, 3072), torch.randn(3072)


def swiglu(x: Tensor) -> Tensor:
    gate, up = x.chunk(2, dim=-1)
    return F.silu(gate) * up


def swiglu_inputs() -> tuple[Tensor]:
    return (torch.randn(256, 8192),)


def lstm_gates(gates: Tensor, cell: Tensor) -> tuple[Tensor, Tensor]:
    i, f, g, o = gates.chunk(4, dim=1)
    cell = torch.sigmoid(f) * cell + torch.sigmoid(i) * torch.tanh(g)
    return torch.sigmoid(o) * torch.tanh(cell), cell


def lstm_gates_inputs() -> tuple[Tensor, Tensor]:
    return torch.randn(256, 2048), torch.randn(256, 512)


def rotary(x: Tensor, cos: Tensor, sin: Tensor) -> Tensor:
    half = x.size(-1) // 2
    return x * cos + torch.cat([-x[..., half:], x[..., :half]], dim=-1) * sin


def rotary_inputs() -> tuple[Tensor, Tensor, Tensor]:
    return torch.randn(32, 256, 128), torch.randn(256, 128), torch.randn(256, 128)


def box_iou(a: Tensor, b: Tensor) -> Tensor:
    area_a = (a[:, 2] - a[:, 0]) * (a[:, 3] - a[:, 1])
    area_b = (b[:, 2] - b[:, 0]) * (b[:, 3] - b[:, 1])
    sides = (torch.min(a[:, None, 2:], b[:, 2:]) - torch.max(a[:, None, :2], b[:, :2])).clamp(min=0)
    overlap = sides[:, :, 0] * sides[:, :, 1]
    return overlap / (area_a[:, None] + area_b - overlap)


def box_iou_inputs() -> tuple[Tensor, Tensor]:
    return random_boxes(1000), random_boxes(1000)


def normal_cdf(x: Tensor) -> Tensor:
    return 0.5 * (1.0 + torch.erf(x / math.sqrt(2.0)))


def black_scholes(spot: Tensor, strike: Tensor, years: Tensor, rate: float, sigma: float) -> Tensor:
    spread = sigma * torch.sqrt(years)
    d1 = (torch.log(spot / strike) + (rate + 0.5 * sigma * sigma) * years) / spread
    return spot * normal_cdf(d1) - strike * torch.exp(-rate * years) * normal_cdf(d1 - spread)


def black_scholes_inputs() -> tuple[Tensor, Tensor, Tensor, float, float]:
    return one_to_two(250_000), one_to_two(250_000), one_to_two(250_000), 0.02, 0.3


def pair_energy(position: Tensor) -> Tensor:
    delta = position[:, None, :] - position[None, :, :]
    inverse6 = ((delta * delta).sum(-1) + 0.5).pow(-3)
    return (4.0 * (inverse6 * inverse6 - inverse6)).sum(1)


def pair_energy_inputs() -> tuple[Tensor]:
    return (torch.rand(1024, 3, dtype=torch.float64) * 12,)


def stencil(u: Tensor) -> Tensor:
    around = u[:-2, 1:-1] + u[2:, 1:-1] + u[1:-1, :-2] + u[1:-1, 2:]
    return u[1:-1, 1:-1] + 0.1 * (around - 4.0 * u[1:-1, 1:-1])


def stencil_inputs() -> tuple[Tensor]:
    return (torch.randn(1026, 1026),)


def adam_step(weight: Tensor, grad: Tensor, m: Tensor, v: Tensor, rate: float) -> Tensor:
    m.mul_(0.9).add_(grad, alpha=0.1)
    v.mul_(0.999).addcmul_(grad, grad, value=0.001)
    return weight.addcdiv_(m, v.sqrt() + 1e-8, value=-rate)


def adam_step_inputs() -> tuple[Tensor, Tensor, Tensor, Tensor, float]:
    return (
        torch.randn(1 << 20),
        torch.randn(1 << 20),
        torch.randn(1 << 20),
        1 + torch.rand(1 << 20),
        1e-3,
    )


def symmetrize(x: Tensor) -> Tensor:
    return (x + x.t()) * 0.5


def symmetrize_inputs() -> tuple[Tensor]:
    return (torch.randn(1024, 1024),)


def normalize_image(image: Tensor, mean: Tensor, std: Tensor) -> Tensor:
    planes = image.permute(2, 0, 1).float() / 255.0
    return ((planes - mean[:, None, None]) / std[:, None, None]).contiguous()


def normalize_image_inputs() -> tuple[Tensor, Tensor, Tensor]:
    return torch.randint(256, [720, 1280, 3], dtype=torch.uint8), torch.rand(3), 1 + torch.rand(3)


def small_var(x: Tensor) -> Tensor:
    return torch.var(x)


def small_var_inputs() -> tuple[Tensor]:
    return (torch.randn(8),)


def small_recurrence(xs: Tensor, w: Tensor, u: Tensor) -> Tensor:
    h = torch.zeros(u.size(0), device=u.device)
    for x in xs.unbind(0):
        gate, update = (w @ x).chunk(2)
        z = torch.sigmoid(gate)
        h = z * h + (1.0 - z) * torch.tanh(update + u @ h)
    return h


def small_recurrence_inputs() -> tuple[Tensor, Tensor, Tensor]:
    return torch.randn(64, 16), torch.randn(64, 16) / 4, torch.randn(32, 32) / 6


def scalar_loop(steps: int) -> Tensor:
    total = 0.0
    for i in range(steps):
        x = (i + 0.5) / steps
        if i % 3 == 0:
            total += math.sqrt(1.0 - x * x)
        else:
            total += math.fabs(x - 0.5) * math.floor(4.0 * x)
    return torch.tensor(total)


def scalar_loop_inputs() -> tuple[int]:
    return (100_000,)


def encoder(x: Tensor, inner: Tensor, outer: Tensor) -> Tensor:
    """Twelve layers that share their weights. It measures what a new length costs."""
    for _ in range(12):
        wide = F.linear(F.layer_norm(x, [64]), inner)
        q, k, v, gate = wide.unflatten(-1, [4, 4, 16]).permute(2, 0, 3, 1, 4).unbind(0)
        attended = F.scaled_dot_product_attention(q, k, v) * F.gelu(gate)
        x = x + F.linear(attended.transpose(1, 2).flatten(2), outer)
    return x


def encoder_inputs(length: int) -> tuple[Tensor, Tensor, Tensor]:
    return torch.randn(1, length, 64), torch.randn(256, 64) / 8, torch.randn(64, 64) / 8
