"""What the small networks share: their layers, the training loop and the export."""

import time

import torch
from torch import nn
from torch.nn import functional


class LocalContrast(nn.Module):
    """Remove the local mean and contrast, which say more about the light than about the face."""

    def __init__(self, reach):
        super().__init__()
        self.reach = reach

    def forward(self, images):
        def local_mean(values):
            coarse = functional.avg_pool2d(
                functional.avg_pool2d(values, self.reach), 3, 1, 1, count_include_pad=False
            )
            return functional.interpolate(coarse, scale_factor=self.reach, mode="bilinear")

        levels = torch.log(images + 0.03)
        detail = levels - local_mean(levels)
        return detail / (local_mean(detail.abs()) + 0.04)


def convolution(inputs, outputs, stride=1, size=3):
    return nn.Sequential(
        nn.Conv2d(inputs, outputs, size, stride, size // 2, bias=False), nn.BatchNorm2d(outputs), nn.ReLU()
    )


def fit(network, batch_loss, steps, rate, decay=0.05, apart=None):
    """Minimise `batch_loss()` over one cycle of the learning rate. AdamW gets the weights that `apart` does not."""
    taken = set(apart.param_groups[0]["params"]) if apart else set()
    rest = [each for each in network.parameters() if each not in taken]
    optimisers = [torch.optim.AdamW(rest, rate, weight_decay=decay, fused=True), *([apart] if apart else [])]
    schedules = [
        torch.optim.lr_scheduler.OneCycleLR(
            each, each.defaults["lr"], total_steps=steps, pct_start=0.1, cycle_momentum=each is not apart
        )
        for each in optimisers
    ]
    start = time.monotonic()
    for step in range(steps):
        loss = batch_loss()
        network.zero_grad()
        loss.backward()
        for each in (*optimisers, *schedules):
            each.step()
        if step % max(steps // 10, 1) == 0:
            print(f"step {step}: loss {loss.item():.4f} after {time.monotonic() - start:.0f} s", flush=True)
    network.eval()


def export(network, shape, path, free_axes=None):
    torch.onnx.export(
        network,
        (torch.zeros(1, *shape),),
        path,
        input_names=["input"],
        dynamic_axes=free_axes and {"input": free_axes},
        opset_version=17,
        dynamo=False,
    )


class Replay:
    """Making a sample costs more than learning from it, so the latest ones are kept and used a few times."""

    def __init__(self, make_samples, capacity):
        self.make_samples, self.capacity, self.written, self.columns = make_samples, capacity, 0, None

    def add(self, count):
        columns = self.make_samples(count)
        if self.columns is None:
            self.columns = [column.new_empty(self.capacity, *column.shape[1:]) for column in columns]
        for kept, column in zip(self.columns, columns, strict=True):
            kept[(self.written + torch.arange(count)) % self.capacity] = column
        self.written += count

    def draw(self, count):
        rows = torch.randint(min(self.written, self.capacity), (count,))
        return [kept[rows] for kept in self.columns]
