"""The models in eager PyTorch: channels last, autotuned cuDNN, fused attention and optimizers, and autocast."""

import sizes
import torch
from torch import nn
from torch.nn import functional as F


def convolution(inputs, outputs, kernel, stride=1, bias=False):
    return [nn.Conv2d(inputs, outputs, kernel, stride, kernel // 2, bias=bias), nn.BatchNorm2d(outputs)]


class Bottleneck(nn.Module):
    def __init__(self, channels, width, stride):
        super().__init__()
        self.body = nn.Sequential(
            *convolution(channels, width, 1, stride, bias=True),
            nn.ReLU(inplace=True),
            *convolution(width, width, 3),
            nn.ReLU(inplace=True),
            *convolution(width, 4 * width, 1, bias=True),
        )
        self.skip = nn.Sequential(
            *(convolution(channels, 4 * width, 1, stride) if channels != 4 * width else [])
        )

    def forward(self, x):
        return self.body(x).add_(self.skip(x)).relu_()


def resnet(size):
    layers, channels = [*convolution(3, 64, 7, 2), nn.ReLU(inplace=True), nn.MaxPool2d(3, 2, 1)], 64
    for stage, depth in enumerate((3, 4, 6, 3)):
        for block in range(depth):
            layers.append(Bottleneck(channels, 64 << stage, 2 if stage and not block else 1))
            channels = 256 << stage
    net = nn.Sequential(*layers, nn.AdaptiveAvgPool2d(1), nn.Flatten(), nn.Linear(channels, size.classes))
    return net, torch.optim.SGD, {"lr": sizes.MOMENTUM_RATE, "momentum": 0.9}


class Layer(nn.Module):
    def __init__(self, size):
        super().__init__()
        width, self.heads = size.width, size.heads
        self.qkv, self.mix = nn.Linear(width, 3 * width), nn.Linear(width, width)
        self.up, self.down = nn.Linear(width, 4 * width), nn.Linear(4 * width, width)
        self.first, self.second = nn.LayerNorm(width), nn.LayerNorm(width)

    def forward(self, x):
        q, k, v = self.qkv(self.first(x)).unflatten(-1, (self.heads, -1)).transpose(1, 2).chunk(3, -1)
        x = x + self.mix(F.scaled_dot_product_attention(q, k, v, is_causal=True).transpose(1, 2).flatten(2))
        return x + self.down(F.gelu(self.up(self.second(x))))


class Embeddings(nn.Module):
    def __init__(self, size):
        super().__init__()
        self.words, self.places = nn.Embedding(size.words, size.width), nn.Embedding(size.length, size.width)

    def forward(self, text):
        return self.words(text) + self.places.weight


def transformer(size):
    layers = [Embeddings(size), *(Layer(size) for _ in range(size.depth))]
    net = nn.Sequential(*layers, nn.LayerNorm(size.width), nn.Linear(size.width, size.words))
    return net, torch.optim.Adam, {"lr": sizes.ADAM_RATE}


def training(model, size, dtype):
    """A function that takes one step and gives its loss unread, and one that reads such a loss."""
    device = "cuda" if torch.cuda.is_available() else "cpu"
    torch.backends.cudnn.benchmark = True
    (net, optimizer, settings), weight = model(size), sizes.weights()
    for name, parameter in net.named_parameters():
        if parameter.ndim > 1:
            parameter.data = torch.from_numpy(weight(*parameter.shape))
        elif name.endswith("bias"):
            parameter.data.zero_()
    net.to(device, memory_format=torch.channels_last)
    optimizer = optimizer(net.parameters(), fused=True, **settings)
    x, y = (torch.tensor(each, device=device) for each in size.data())
    x, y = x.to(memory_format=torch.channels_last) if x.ndim == 4 else x, y.long().flatten()

    def step():
        optimizer.zero_grad()
        with torch.autocast(device, torch.bfloat16, enabled=dtype == "bfloat16"):
            loss = F.cross_entropy(net(x).flatten(0, -2), y)
        loss.backward()
        optimizer.step()
        return loss

    return step, torch.Tensor.item
