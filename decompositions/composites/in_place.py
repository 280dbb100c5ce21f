"""How the in-place form of an operator leaves its result in a composite."""

import torch
from taper import register_nested, register_quantized, register_sparse
from taper.composite import values_of, with_values
from torch import Tensor

prims = torch.ops.prims


@register_nested(prims.copy_.default)
@register_quantized(prims.copy_.default)
@register_sparse(prims.copy_.default)
def overwrite_(self: Tensor, source: Tensor) -> Tensor:
    """Views of the values see the change, unless there are now more or fewer of them."""
    old, new = values_of(self), values_of(source)
    if old.shape == new.shape:
        source = with_values(source, old.copy_(new))
    return prims.set_(self, source)
