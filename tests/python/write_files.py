"""Writes networks and tables into the current folder, as PyTorch and NumPy save them."""

import os
from collections import OrderedDict
from itertools import pairwise

import numpy as np
import torch
from safetensors.torch import save_file
from torch import nn

torch.manual_seed(0)
rng = np.random.default_rng(0)
x = rng.uniform([-2, 10, 1000], [2, 30, 1001], (4000, 3))
x_mean, x_std, y_mean, y_std = x.mean(0), x.std(0), np.array([5.0, -300]), np.array([0.1, 40])
NORMALISATION = {"x_mean": x_mean, "x_std": x_std, "y_mean": y_mean, "y_std": y_std}
tensors = {name: torch.tensor(vector) for name, vector in NORMALISATION.items()}


def perceptron(activation, widths=(3, 13, 13, 13, 13, 13, 2)):
    layers = []
    for inputs, outputs in pairwise(widths):
        layers += [nn.Linear(inputs, outputs), activation()]
        nn.init.kaiming_normal_(layers[-2].weight)
    return nn.Sequential(*layers[:-1])


def targets(network):
    return network(torch.tensor((x - x_mean) / x_std).float()).detach().numpy() * y_std + y_mean


def write_table(name, *columns):
    np.savetxt(name, np.c_[columns], delimiter=",", header="a,b,c,y,z", comments="")


class Named(nn.Module):
    """A network that carries its normalisation, and whose layers sort out of their order."""

    def __init__(self, source):
        super().__init__()
        names = ["input", "hidden1", "hidden2", "hidden3", "hidden10", "head"]
        for name, layer in zip(names, source[::2], strict=True):
            setattr(self, name, layer)
        for name, tensor in tensors.items():
            self.register_buffer(name, tensor)


class Trap:
    """An object that makes a folder if it is unpickled."""

    def __reduce__(self):
        return os.mkdir, ("code_has_run",)


network = perceptron(nn.ReLU)
state, y = network.state_dict(), targets(network)
write_table("table.csv", x, y)
write_table("normalised.csv", (x - x_mean) / x_std, (y - y_mean) / y_std)

torch.save(state, "plain.pt")
torch.save(network, "module.pt")
torch.save({name: tensor.half() for name, tensor in state.items()}, "half.pt")
torch.save({name: t.t().contiguous().t() for name, t in network.named_parameters()}, "strided.pt")
optimiser = torch.optim.Adam(network.parameters(), lr=0)
network(torch.ones(3)).sum().backward()
optimiser.step()
extras = {"epoch": 7, "optimizer": optimiser.state_dict(), "seed": 2**100, "trap": Trap()}
torch.save({"model_state_dict": state, **tensors, **extras}, "checkpoint.pth")
torch.save({"model": state, **NORMALISATION}, "numpy.pth")
torch.save({"net": state, "stats": {k: v.tolist() for k, v in tensors.items()}}, "lists.pth")
torch.save({"net": state, **{k: list(v) for k, v in NORMALISATION.items()}}, "scalars.pth")
torch.save({"net": state, "x_mean": dict(zip("abc", x_mean, strict=True))}, "by_name.pth")
torch.save({"ema": state, "model": perceptron(nn.ReLU).state_dict(), **tensors}, "two.pth")
torch.save(Named(network).state_dict(), "named.pt")
save_file(Named(network).state_dict(), "named.safetensors")
save_file({**state, **tensors}, "numbered.safetensors")

tanh = perceptron(nn.Tanh)
write_table("tanh.csv", x, targets(tanh))
torch.save({"model": tanh.state_dict(), **tensors}, "tanh.pt")
torch.save(tanh, "tanh_module.pt")
for name, layer in [
    ("conv", nn.Conv1d(4, 4, 1)),
    ("bn", nn.BatchNorm1d(4)),
    ("ln", nn.LayerNorm(4)),
]:
    layers = OrderedDict([("a", nn.Linear(3, 4)), (name, layer), ("b", nn.Linear(4, 2))])
    torch.save(nn.Sequential(layers).state_dict(), f"{name}.pt")
torch.save(nn.Sequential(nn.Linear(3, 4), nn.Linear(5, 6)).state_dict(), "broken.pt")
unplaced = [nn.Linear(3, 4), nn.Dropout(), nn.BatchNorm1d(4), nn.ReLU(), nn.Linear(4, 2)]
torch.save(nn.Sequential(*unplaced).state_dict(), "unplaced.pt")
torch.save(state, "legacy.pt", _use_new_zipfile_serialization=False)

both = np.c_[x, y]
np.save("rows.npy", both)
np.save("fortran.npy", np.asfortranarray(both.astype(">f8")))
np.save("records.npy", np.rec.fromarrays(both.T, names="a,b,c,y,z"))
np.savez("matrices.npz", X=x, Y=y, note=np.array("text"), objects=np.array([Trap()]))
np.savez_compressed("vectors.npz", **dict(zip("abcyz", both.T, strict=True)))
save_file({"X": torch.tensor(x), "Y": torch.tensor(y)}, "table.safetensors")
np.savez("uneven.npz", X=x, Y=y[1:], cube=np.zeros((4, 4, 4)))
