"""Fitting the network's weights. This alone needs PyTorch."""

import contextlib
import math
from collections.abc import Callable, Mapping, Sequence
from types import SimpleNamespace
from typing import Any

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional
from torch.overrides import TorchFunctionMode

from mocapstudio.learned import network
from mocapstudio.learned.bodies import Singles
from mocapstudio.learned.examples import Batch, Examples
from mocapstudio.learned.takes import Take

WIDTH, LAYERS = 128, 4
_BATCHES, _GAPS = 3, 48  # in a step: each batch is of one rig
_RATE, _FINE_RATE, _DECAY = 4e-3, 6e-4, 0.03


class _Torch(network.Operations):
    def linear(self, x: Tensor, weight: Tensor, bias: Tensor) -> Tensor:
        return functional.linear(x, weight.T, bias)

    def normalised(self, x: Tensor) -> Tensor:
        return functional.layer_norm(x, x.shape[-1:])

    def rectified(self, x: Tensor) -> Tensor:
        return functional.relu(x)

    def attended(self, queries: Tensor, keys: Tensor, values: Tensor, bias: Tensor) -> Tensor:
        with torch.autocast("cpu", enabled=False):  # small products are slow in bfloat16
            return functional.scaled_dot_product_attention(
                queries.float(), keys.float(), values.float(), bias
            )

    def split(self, x: Tensor, sizes: list[int]) -> list[Tensor]:
        return list(x.split(sizes, dim=-1))

    def joined(self, parts: list[Tensor]) -> Tensor:
        return torch.cat(parts, dim=-1)

    def mixed(self, rows: Tensor, x: Tensor) -> Tensor:
        with torch.autocast("cpu", enabled=False):
            return rows @ x.float()

    def single(self, x: Tensor) -> Tensor:
        return x.float()

    def log(self, x: Tensor) -> Tensor:
        return x.log()


class _Unhalved(TorchFunctionMode):  # type: ignore[misc]
    """Keeps Muon in float32. Where bfloat16 is emulated, its products would take most of a step."""

    def __torch_function__(self, func: Any, types: Any, args: Any = (), kwargs: Any = None) -> Any:
        return args[0].clone() if func is Tensor.bfloat16 else func(*args, **kwargs or {})


def _fresh(rng: np.random.Generator) -> dict[str, Singles]:
    """Weights that leave the cubic as it is."""
    weights = {}
    for name, shape in network.shapes(WIDTH, LAYERS).items():
        gain = 0.0 if name.endswith(("bias", "out")) else 0.5 if name.endswith(("hear", "narrow")) else 1.0
        weights[name] = (gain * rng.normal(size=shape) / math.sqrt(shape[0])).astype(np.float32)
    return weights


def _norms(vectors: Tensor) -> Tensor:
    return (vectors.square().sum(dim=2) + 1e-12).sqrt()


def answer_to(weights: Mapping[str, Tensor], batch: Batch, is_halved: bool) -> network.Answer:
    """`is_halved` has the large products done in bfloat16."""
    told = SimpleNamespace(**{name: torch.from_numpy(array) for name, array in batch.told._asdict().items()})
    tree = SimpleNamespace(
        to_parent=torch.from_numpy(batch.tree.to_parent), to_children=torch.from_numpy(batch.tree.to_children)
    )
    with torch.autocast("cpu", torch.bfloat16, enabled=is_halved):
        return network.answer(weights, told, tree, _Torch())


def loss_of(weights: Mapping[str, Tensor], batch: Batch, is_halved: bool) -> tuple[Tensor, float]:
    """What is minimised, and the batch's error as a share of the damped cubic's."""
    said = answer_to(weights, batch, is_halved)
    roughness, shapes, wanted, seconds, hidden_up = map(torch.from_numpy, (batch.told.roughness, *batch[2:]))
    misses = (said.bumps.float().flatten(1, 2) @ shapes).view_as(wanted) - wanted
    errors, before = _norms(misses).mean(dim=2), _norms(wanted).mean(dim=(1, 2))
    bones = _norms(misses - misses[:, batch.tree.above]).mean(dim=(1, 2))
    # Short gaps and calm motion have small errors, which must count too.
    worth = (before + 5e-5) ** -0.6 * seconds.clamp(0.05, 0.6) ** -0.45
    loss = (worth * (errors.mean(dim=1) + 0.5 * bones)).sum() / (worth * (before + 5e-5)).sum()

    expected = ((errors.detach() + 1e-6) / (roughness + 1e-5)).log()
    loss = loss + 0.02 * functional.smooth_l1_loss(said.doubt, expected)
    loss = loss + 0.1 * ((said.up - hidden_up).square().sum(dim=1) * hidden_up.any(dim=1)).mean()
    return loss, float((worth * errors.detach().mean(dim=1)).sum() / (worth * (before + 1e-6)).sum())


def trained(
    takes: Sequence[Take],
    start: Mapping[str, Singles] | None,
    steps: int,
    seed: int,
    stepped: Callable[[float], None],
) -> dict[str, Singles]:
    """New weights, from `start` or from nothing. `stepped` hears each step's error over the cubic's."""
    rng, for_examples = np.random.default_rng(seed).spawn(2)
    examples = Examples(takes, for_examples, variety=min(steps, 400))
    weights = {
        name: torch.tensor(array, requires_grad=True) for name, array in (start or _fresh(rng)).items()
    }
    inner = [name for name, array in weights.items() if array.ndim == 2 and name != "out"]
    # A long run has the time to mend what a high rate disturbs.
    rate = min(max(_RATE * steps / 8000, _FINE_RATE), _RATE / 2) if start else _RATE
    optimisers = (
        torch.optim.Muon([weights[name] for name in inner], rate, _DECAY, adjust_lr_fn="match_rms_adamw"),
        torch.optim.AdamW(
            [w for n, w in weights.items() if n not in inner], rate / 2, (0.9, 0.98), weight_decay=0
        ),
    )
    is_halved = bool(torch.cpu.get_capabilities().get("avx512_bf16"))  # elsewhere bfloat16 is the slower
    warming = min(40, steps / 4)
    for step in range(steps):
        shares = []
        for _ in range(_BATCHES):
            loss, share = loss_of(weights, examples.batch(_GAPS), is_halved)
            loss.backward()
            shares.append(share)
        torch.nn.utils.clip_grad_norm_(weights.values(), 1.0)
        for optimiser in optimisers:
            for group in optimiser.param_groups:
                group["lr"] = optimiser.defaults["lr"] * min(
                    (step + 1) / warming, 1, (1 - step / steps) / 0.7
                )
            with contextlib.nullcontext() if is_halved else _Unhalved():
                optimiser.step()
            optimiser.zero_grad()
        stepped(float(np.mean(shares)))
    return {name: array.detach().numpy() for name, array in weights.items()}
