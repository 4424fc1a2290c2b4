"""A small training script. A comment marks the line at which each planted replay must be found."""

import sys

import torch
import torch.nn.functional as F
from torch import nn


class Net(nn.Module):
    def __init__(self):
        super().__init__()
        self.embed = nn.Embedding(40000, 8)
        self.project = nn.Linear(8, 8)
        self.project.weight = nn.Parameter(torch.randn(8, 8).t())
        self.rnn = nn.LSTM(8, 8, num_layers=2, batch_first=True)
        self.state = nn.Parameter(torch.randn(2, 2, 8))
        self.pool = nn.AvgPool2d(2)

    def forward(self, tokens):
        x = self.embed(tokens)
        x = F.silu(x.repeat(1, 1, 2)[..., ::2])  # silu-ignores-strides
        x = self.project(x)  # linear-ignores-weight-strides
        x = self.rnn(x, (self.state, self.state * 2))[0]  # core-lstm-reuses-first-layer-state
        h = x[:, None].half()
        attention = F.scaled_dot_product_attention
        h = attention(h, h, h, dropout_p=0.1, is_causal=True)  # attention-causal-half-leaks-future
        return F.gelu(x + h[:, 0], approximate="tanh")  # core-gelu-tanh-grad-ignored


device = sys.argv[1]
torch.manual_seed(0)
model = Net().to(device)
optimizer = torch.optim.Adam(model.parameters(), lr=0.1)
tokens = (torch.arange(12).view(2, 6) + 31337).to(device)
for _ in range(2):
    optimizer.zero_grad()
    loss = model(tokens).square().sum()
    loss.backward()
    optimizer.step()  # addcdiv-misses-strided-destination
image = torch.randn(2, 4, 4, 3, device=device).movedim(-1, 1).requires_grad_()
pooled = model.pool(image)  # avg-pool-channels-last-grad-aborts
pooled.sum().backward()
print("loss", loss.item())
