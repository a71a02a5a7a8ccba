"""The networks of Fisher et al. (2020): two ReLU layers trained with Adam, without and with Monte Carlo dropout."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from itertools import pairwise

import numpy as np
from threadpoolctl import threadpool_limits

from hela.baselines import TITLES
from hela.baselines.baseline import Baseline
from hela.progress import Progress
from hela.settings import METHODS, Settings
from hela.simulators.ccf import CCFSimulator
from hela.simulators.simulator import Simulator
from hela.threads import serial_blas

HIDDEN = (512, 32)
DROPOUT = 0.15
STEPS = 2000
BATCH = 128
LEARNING_RATE = 1e-3
AVERAGED = 0.3
"""The weights are averaged over this last share of the training, which removes Adam's jitter."""
PASSES = 2000
_ROUND = 20  # steps between two reports of progress

Layers = list[np.ndarray]
"""The weights of each layer, and then the biases of each."""
Learner = Callable[[np.ndarray, np.ndarray], Layers]
"""Takes one step a BATCH of inputs and targets, and returns the layers as they then stand."""


@dataclass(frozen=True, eq=False)
class Network(Baseline):
    """Without dropout it gives one estimate and no interval: a posterior of a single sample."""

    simulator: Simulator
    seed: int
    dropout: float
    layers: Layers
    input_scale: np.ndarray
    """(2, inputs): their mean and spread."""
    output_scale: np.ndarray

    @classmethod
    def train(
        cls, simulator: Simulator, settings: Settings, progress: Progress, *, with_dropout: bool, steps: int = STEPS
    ) -> "Network":
        """On the simulations that the forest gets from these settings."""
        progress("Simulating", 0)
        rng = np.random.default_rng(settings.seed)
        count = settings.simulations or simulator.adapt(METHODS[settings.method]).simulations
        training = simulator.training_sets(count, rng)[0]
        inputs, targets = _inputs(simulator, training.data), training.parameters
        input_scale, output_scale = _scale_of(inputs[:: len(inputs) // 10_000 + 1]), _scale_of(targets)
        sizes = (inputs.shape[1], *HIDDEN, targets.shape[1])
        learn = _dropout_learner(sizes, settings.seed) if with_dropout else _plain_learner(settings.seed)

        rounds = max(steps // _ROUND, 1)
        averaged = max(round(AVERAGED * rounds), 1)
        epochs = -(-rounds * _ROUND * BATCH // len(inputs))
        order = np.concatenate([rng.permutation(len(inputs)) for _ in range(epochs)])
        mean: Layers = [np.zeros(1, np.float32)] * 2 * (len(HIDDEN) + 1)
        with serial_blas(), threadpool_limits(1, "openmp"):  # the second is PyTorch's, and holds for this thread only
            for done, rows in enumerate(order[: rounds * _ROUND * BATCH].reshape(rounds, -1)):
                progress(f"Training the {TITLES['dropout' if with_dropout else 'network'].lower()}", done / rounds)
                layers = learn(_scaled(inputs[rows], input_scale), _scaled(targets[rows], output_scale))
                if done >= rounds - averaged:
                    mean = [so_far + each / averaged for so_far, each in zip(mean, layers, strict=True)]
        return cls(simulator, settings.seed, DROPOUT * with_dropout, mean, input_scale, output_scale)

    @property
    def title(self) -> str:
        return TITLES["dropout" if self.dropout else "network"]

    def sample(self, data: np.ndarray, rng: np.random.Generator, progress: Progress) -> tuple[np.ndarray, np.ndarray]:
        passes = PASSES if self.dropout else 1
        weights, biases = self.layers[: len(HIDDEN) + 1], self.layers[len(HIDDEN) + 1 :]
        signal = _scaled(_inputs(self.simulator, data[None]), self.input_scale)
        for weight, bias in zip(weights[:-1], biases[:-1], strict=True):
            kept = rng.random((passes, len(bias)), np.float32) >= self.dropout
            signal = np.maximum(signal @ weight + bias, 0) / (1 - self.dropout) * kept
        theta = (signal @ weights[-1] + biases[-1]) * self.output_scale[1] + self.output_scale[0]
        return np.clip(theta, *self.simulator.bounds), np.full(passes, 1 / passes)


def _inputs(simulator: Simulator, data: np.ndarray) -> np.ndarray:
    # A spectrum's flux spans decades, which a network, unlike a forest, needs compressed.
    return simulator.features(data) if isinstance(simulator, CCFSimulator) else simulator.linearised(data)


def _scale_of(columns: np.ndarray) -> np.ndarray:
    spread = columns.std(axis=0, dtype=float)
    return np.array([columns.mean(axis=0, dtype=float), np.where(spread > 0, spread, 1)], columns.dtype)


def _scaled(columns: np.ndarray, scale: np.ndarray) -> np.ndarray:
    return ((columns - scale[0]) / scale[1]).astype(np.float32, copy=False)


def _plain_learner(seed: int) -> Learner:
    from sklearn.neural_network import MLPRegressor

    model = MLPRegressor(
        hidden_layer_sizes=HIDDEN, batch_size=BATCH, learning_rate_init=LEARNING_RATE, shuffle=False, random_state=seed
    )

    def learn(inputs: np.ndarray, targets: np.ndarray) -> Layers:
        model.partial_fit(inputs, targets if targets.shape[1] > 1 else targets[:, 0])
        return model.coefs_ + model.intercepts_

    return learn


def _dropout_learner(sizes: Sequence[int], seed: int) -> Learner:
    import torch

    torch.get_num_threads()  # makes torch size its threads now, and not over the caller's limit
    # torch.nn's layers draw from the one global generator, which other threads would disturb.
    generator = torch.Generator().manual_seed(seed)
    weights = [torch.nn.init.xavier_uniform_(torch.empty(shape), generator=generator) for shape in pairwise(sizes)]
    biases = [torch.zeros(size) for size in sizes[1:]]
    optimiser = torch.optim.Adam([each.requires_grad_() for each in weights + biases], LEARNING_RATE, fused=True)

    def learn(inputs: np.ndarray, targets: np.ndarray) -> Layers:
        for signal, truth in zip(*(torch.from_numpy(each).split(BATCH) for each in (inputs, targets)), strict=True):
            for weight, bias in zip(weights[:-1], biases[:-1], strict=True):
                kept = torch.rand(len(signal), len(bias), generator=generator) >= DROPOUT
                signal = torch.relu(signal @ weight + bias) * kept / (1 - DROPOUT)
            optimiser.zero_grad()
            torch.nn.functional.mse_loss(signal @ weights[-1] + biases[-1], truth).backward()
            optimiser.step()
        return [each.detach().numpy() for each in weights + biases]

    return learn
