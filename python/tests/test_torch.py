"""A live module's `forward` is the truth."""

import numpy as np
import pytest
import torch
from torch import nn

import gainsmith

pytestmark = [
    pytest.mark.filterwarnings("ignore::gainsmith.GainsmithWarning"),
    pytest.mark.usefixtures("no_compiler"),
]


def module(forward):
    """Of a class that pickle cannot find."""

    class Local(nn.Module):
        def __init__(self):
            super().__init__()
            self.first, self.last = nn.Linear(2, 8), nn.Linear(8, 1)

    Local.forward = forward
    torch.manual_seed(0)
    return Local()


def miss(made, network, x):
    truth = network.eval()(torch.tensor(x).float()).detach().numpy().ravel()
    rows = made.predict(x)
    return np.sqrt(np.mean((rows[rows.dtype.names[0]] - truth) ** 2)) / np.ptp(truth)


def test_a_sequential_gives_the_scores_of_its_file_and_keeps_its_mode(frame, command):
    torch.manual_seed(0)
    layers = [nn.Linear(2, 8), nn.BatchNorm1d(8), nn.ReLU(), nn.Dropout(), nn.Linear(8, 1)]
    network = nn.Sequential(*layers, nn.Sigmoid())
    made = gainsmith.quantize(network, frame, inputs=["a", "b"])
    assert network.training and made.predict(frame).dtype.names[0] == "score"

    torch.save(network, "net.pt")
    frame.to_parquet("table.parquet")
    command("quantize net.pt --data table.parquet --inputs a,b --out theirs")
    theirs = gainsmith.Model("theirs/model.safetensors").predict(frame)["score"]
    assert made.predict(frame)["score"] == pytest.approx(theirs, abs=1e-3)


def test_a_class_of_relus_is_converted_with_nothing_assumed(frame):
    network = module(lambda self, x: torch.sigmoid(self.last(self.first(x).relu())).squeeze(1))
    x = frame[["a", "b"]].to_numpy()
    made = gainsmith.quantize(network, x)
    assert made.metrics["fidelity"]["network"] == "2 → 8 relu → 1 sigmoid"
    assert "assumed" not in str(made.metrics["warnings"]) and miss(made, network, x) < 0.01


def test_a_forward_with_features_and_two_heads_is_taken_as_it_is(frame):
    network = module(lambda self, x: (self.last(self.first(x).tanh()) + x[:, :1].log(), x * x))
    x = frame[["a", "b"]].to_numpy()
    made = gainsmith.quantize(network, x, precision="fp32")
    right = torch.cat(network(torch.tensor(x).float()), 1).detach().numpy()
    rows = made.predict(x)
    found = np.column_stack([rows[name] for name in rows.dtype.names[:3]])
    assert made.passed and found == pytest.approx(right, rel=1e-4, abs=1e-5)


def test_widths_distil_any_forward(frame):
    network = module(lambda self, x: self.last(self.first(x).relu()) + x[:, :1].log() * x[:, 1:])
    x = frame[["a", "b"]].to_numpy()
    made = gainsmith.quantize(network, x, widths=[16, 16], float_steps=800, qat_steps=300)
    assert made.metrics["fidelity"]["conversion"] == "distilled" and "distilled" in repr(made)
    assert made.metrics["fidelity"]["rms"] == pytest.approx(miss(made, network, x), rel=0.3)
    assert miss(made, network, x) < 0.01


def test_an_import_that_misses_its_source_has_not_passed(frame):
    network = module(lambda self, x: (30 * x[:, :1]).sin())
    with pytest.warns(gainsmith.GainsmithWarning, match="misses your network's"):
        made = gainsmith.quantize(
            network, frame[["a", "b"]], widths=[2], float_steps=20, qat_steps=0
        )
    assert not made.passed
    assert "fidelity" in [check["name"] for check in made.metrics["checks"] if not check["passed"]]


def test_a_state_dict_is_taken_only_where_targets_confirm_it(frame):
    network = module(lambda self, x: self.last(self.first(x).relu()))
    torch.save(network.state_dict(), "net.pt")
    x = frame[["a", "b"]].to_numpy()
    with pytest.raises(gainsmith.DataError, match="ONNX, or give the live module"):
        gainsmith.quantize("net.pt", x, activations="relu")
    made = gainsmith.quantize(
        "net.pt", x, targets=network(torch.tensor(x).float()).detach().numpy()
    )
    assert miss(made, network, x) < 0.01


def test_a_forward_that_fails_is_quoted(frame):
    for network, message in [
        (nn.Linear(5, 1), "Linear: its `forward` failed: .*cannot be multiplied"),
        (module(lambda self, x: {"x": x}), "must give a tensor"),
        (module(lambda self, x: x.log()), "it gives NaN for the inputs"),
        (len, "neither a file nor a torch.nn.Module"),
    ]:
        with pytest.raises(gainsmith.DataError, match=message):
            gainsmith.quantize(network, frame[["a", "b"]])
