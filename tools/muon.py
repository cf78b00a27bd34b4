"""The Muon optimiser (Jordan et al. 2024) for filters and stacks of matrices, which PyTorch's own does not take."""

import torch


class Muon(torch.optim.Optimizer):
    """Steps along the momentum with all its singular values brought near 1."""

    def __init__(self, parameters, rate, decay):
        super().__init__(parameters, {"lr": rate, "decay": decay})

    @torch.no_grad()
    def step(self):
        for group in self.param_groups:
            for weights in group["params"]:
                momentum = self.state[weights].setdefault("momentum", torch.zeros_like(weights))
                ahead = weights.grad.lerp(momentum.lerp_(weights.grad, 0.1), 0.9)
                step = _orthogonal(ahead.flatten(1) if weights.ndim == 4 else ahead)
                weights.mul_(1 - group["lr"] * group["decay"]).sub_(
                    step.reshape(weights.shape), alpha=group["lr"]
                )


def _orthogonal(matrices):
    """Four rounds of the Newton-Schulz iteration, with the method's published coefficients."""
    if matrices.shape[-2] > matrices.shape[-1]:
        return _orthogonal(matrices.mT).mT
    matrices = (matrices / (matrices.norm(dim=(-2, -1), keepdim=True) + 1e-7)).bfloat16()
    for _ in range(4):
        square = matrices @ matrices.mT
        matrices = 3.4445 * matrices + (2.0315 * square @ square - 4.775 * square) @ matrices
    return matrices.float()
