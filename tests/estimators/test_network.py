import sys
from importlib.util import find_spec

import numpy as np
import pytest

from hela.baselines import prepare
from hela.errors import InputError
from hela.settings import Settings
from hela.simulators.dataset_files import dataset_from_uploads
from tests.simulators.made_up_dataset import X, dataset_files

LINES = dataset_from_uploads(dataset_files())
BOTH = ["network", pytest.param("dropout", marks=pytest.mark.skipif(not find_spec("torch"), reason="needs PyTorch"))]


@pytest.mark.parametrize("name", BOTH)
def test_its_errors_are_of_the_order_of_least_squares(name):
    network = prepare(name, LINES, Settings(), steps=300)
    assert [weight.shape for weight in network.estimator.layers[:3]] == [(12, 512), (512, 32), (32, 2)]
    validation = network.validate(LINES.testing)
    best = np.polyfit(X, LINES.testing.data.T, 1)[::-1].T
    assert (np.std(validation.mean - validation.truth, axis=0) < 2.5 * np.std(best - validation.truth, axis=0)).all()
    assert (min(validation.width68.values()) > 0) == (name == "dropout")


@pytest.mark.parametrize("name", BOTH)
def test_a_seed_fixes_the_result(name):
    first, again, other = (
        prepare(name, LINES, Settings(seed=seed), steps=20).posterior(2 + X / 2).summary() for seed in (1, 1, 2)
    )
    assert first == again != other


def test_one_parameter_of_a_brown_dwarf(dwarf):
    simulator = dwarf(priors={"f": 1, "logg": 5.0})
    network = prepare("network", simulator, simulator.request, simulations=1000, steps=100)
    posterior = network.posterior(simulator.signal(np.array([[800.0]]))[0])
    assert posterior.samples["teff"] == pytest.approx([800], abs=80)


def test_training_stops_when_asked():
    def stop(stage, fraction):
        if fraction > 0:
            raise InterruptedError

    with pytest.raises(InterruptedError):
        prepare("network", LINES, Settings(), stop)


def test_without_pytorch(monkeypatch):
    monkeypatch.setitem(sys.modules, "torch", None)
    with pytest.raises(InputError, match="pip install torch"):
        prepare("dropout", LINES, Settings())
