"""The networks of Fisher et al. (2020): two ReLU layers trained with Adam, without and with Monte Carlo dropout."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import Self

import numpy as np
from threadpoolctl import threadpool_limits

from hela.estimators.estimator import Estimator, Samples, Training
from hela.estimators.steps import Steps, transform
from hela.progress import Progress
from hela.settings import ESTIMATORS
from hela.simulators.dataset import mean_and_spread
from hela.simulators.simulator import Simulator
from hela.threads import chunks, serial_blas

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
class Network(Estimator):
    """Without dropout it gives one estimate and no interval: a posterior of a single sample."""

    steps: Steps
    seed: int
    dropout: float
    layers: Layers
    output_scale: np.ndarray  # (2, parameters): their mean and spread

    @classmethod
    def fit(cls, training: Training, first_preview: float) -> Iterator[Self]:
        settings, rows = training.settings, training.simulations
        inputs = transform(training.features.smooth, rows.data)
        (centre, spread), output_scale = mean_and_spread(inputs), np.array(mean_and_spread(rows.parameters))
        scaling = [{"step": "standardise", "centre": centre, "spread": spread}]
        targets = ((rows.parameters - output_scale[0]) / output_scale[1]).astype(np.float32)
        if settings.estimator == "dropout":
            dropout, learn = DROPOUT, _dropout_learner((inputs.shape[1], *HIDDEN, targets.shape[1]), settings.seed)
        else:
            dropout, learn = 0.0, _plain_learner(settings.seed)

        steps = settings.steps or STEPS
        order = np.concatenate([training.rng.permutation(len(rows)) for _ in range(steps * BATCH // len(rows) + 1)])
        rounds = chunks(steps * BATCH, _ROUND * BATCH)
        averaged = max(round(AVERAGED * len(rounds)), 1)
        mean: Layers = [np.zeros(1, np.float32)] * 2 * (len(HIDDEN) + 1)
        with serial_blas(), threadpool_limits(1, "openmp"):  # the second is PyTorch's, and holds for this thread only
            for done, part in enumerate(rounds):
                training.progress(f"Training the {ESTIMATORS[settings.estimator].lower()}", done / len(rounds))
                layers = learn(transform(scaling, inputs[order[part]]).astype(np.float32), targets[order[part]])
                if done >= len(rounds) - averaged:
                    mean = [so_far + each / averaged for so_far, each in zip(mean, layers, strict=True)]
        yield cls([*training.features.smooth, *scaling], settings.seed, dropout, mean, output_scale)

    def samples(self, simulator: Simulator, data: np.ndarray, progress: Progress) -> Iterator[Samples]:
        passes, rng = PASSES if self.dropout else 1, np.random.default_rng(self.seed)
        weights, biases = self.layers[: len(HIDDEN) + 1], self.layers[len(HIDDEN) + 1 :]
        for signal in transform(self.steps, data).astype(np.float32)[:, None]:
            progress("Running the network", 0)
            for weight, bias in zip(weights[:-1], biases[:-1], strict=True):
                kept = rng.random((passes, len(bias)), np.float32) >= self.dropout
                signal = np.maximum(signal @ weight + bias, 0) / (1 - self.dropout) * kept
            theta = (signal @ weights[-1] + biases[-1]) * self.output_scale[1] + self.output_scale[0]
            yield np.clip(theta, *simulator.prior.bounds), np.full(passes, 1 / passes)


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
