"""A small random network in the form of ChemNet's file, and that network in plain NumPy."""

import pickle

import numpy as np

SYMBOLS = "C N O H F Cl P B Br S I Si # ( ) + - 1 2 3 4 5 6 7 8 = [ ] @ c n o s X .".split()  # noqa: SIM905


def random_layers(channels=8, units=(16, 23)):
    random = np.random.default_rng(0)

    def normal(scale, *shape):
        return random.normal(0, scale, shape).astype(np.float32)

    def convolution(inputs, scale):
        options = {"kernel_size": 4, "stride": 2, "padding": 0, "bias": False}
        more = {"activation": "selu", "padding": "same"}
        return "Conv1d", ({"weight": normal(scale, channels, inputs, 4)}, options, more)

    def lstm(inputs, units, last):
        state = {
            "weight_ih_l0": normal(0.4, 4 * units, inputs),
            "weight_hh_l0": normal(0.03 if last else 0.2, 4 * units, units),
            "bias_ih_l0": normal(0.3, 4 * units),
            "bias_hh_l0": normal(0.3, 4 * units),
        }
        if last:
            # It must remember the molecule through all the padding, and not saturate.
            state["bias_ih_l0"][: 2 * units] += np.repeat([-3, 5], units)
        return "LSTM", (state, {}, {"reverse": True, "last": last})

    convolutions = [convolution(35, 10), convolution(channels, 0.3)]
    return [*convolutions, lstm(channels, units[0], False), lstm(*units, True)]


def save(layers, path):
    path.write_bytes(pickle.dumps(layers, protocol=4))
    return path


def forward(layers, tokens, length=350):
    x = np.zeros((length, 35))
    x[np.arange(len(tokens)), [SYMBOLS.index(token) for token in tokens]] = 1 / 35
    for _, (state, _, _) in layers[:2]:
        padded = np.pad(x, ((1, 1 + len(x) % 2), (0, 0)))
        windows = np.lib.stride_tricks.sliding_window_view(padded, 4, axis=0)[::2]
        x = np.einsum("pik,oik->po", windows, state["weight"])
        x = 1.0507009873554805 * np.where(x > 0, x, 1.6732632423543772 * np.expm1(x))
    for _, (state, _, _) in layers[2:]:
        hidden = cell = np.zeros(state["weight_hh_l0"].shape[1])
        outputs = []
        for step in x[::-1] @ state["weight_ih_l0"].T + state["bias_ih_l0"] + state["bias_hh_l0"]:
            gates = (step + state["weight_hh_l0"] @ hidden).reshape(4, -1)
            enter, keep, _, leave = 1 / (1 + np.exp(-gates))
            cell = keep * cell + enter * np.tanh(gates[2])
            hidden = leave * np.tanh(cell)
            outputs.append(hidden)
        x = np.array(outputs)
    return x[-1]
