"""The classifiers' training steps in PyTorch, with channels last and its fused Adam."""

import torch
from classifiers import EVERY_CLASSIFIER, RATE
from timing import measure, report
from torch.nn import functional

DEVICE = "cuda" if torch.cuda.is_available() else "cpu"
# As in TensorFlow 1.15. By default a GPU would round the operands to ten bits.
torch.backends.cudnn.allow_tf32 = False
torch.backends.cudnn.benchmark = True


def convolved(h, kernel, bias, layer):
    border = (-(-h.shape[-1] // layer.stride) - 1) * layer.stride + layer.window - h.shape[-1]
    if border % 2:
        h = functional.pad(h, [0, 1, 0, 1])
    h = functional.conv2d(h, kernel, bias, layer.stride, border // 2).relu()
    return functional.max_pool2d(h, 2, ceil_mode=True) if layer.is_pooled else h


def parameter(array):
    tensor = torch.tensor(array, device=DEVICE)
    if tensor.ndim == 4:
        tensor = tensor.permute(3, 2, 0, 1).contiguous(memory_format=torch.channels_last)
    return tensor.requires_grad_()


def figures(name):
    model = EVERY_CLASSIFIER[name]
    layers, inputs, labels = model.start()
    layers = [list(map(parameter, layer)) for layer in layers]
    optimizer = torch.optim.Adam([x for layer in layers for x in layer], RATE, fused=True)

    def step():
        h = torch.from_numpy(inputs).to(DEVICE).movedim(-1, 1)
        for layer, (kernel, bias) in zip(model.convolutions, layers):
            h = convolved(h, kernel, bias, layer)
        h = h.movedim(1, -1).flatten(1)
        for kernel, bias in layers[len(model.convolutions) :]:
            logits = torch.addmm(bias, h, kernel)
            h = logits.relu()
        loss = functional.cross_entropy(logits, torch.from_numpy(labels).to(DEVICE))
        optimizer.zero_grad()
        loss.backward()
        optimizer.step()
        return loss.item()

    return measure(step, 0.4, 20)


if __name__ == "__main__":
    report(figures)
