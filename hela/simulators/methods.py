"""A method is a choice of parts and of the forest's settings. Priors and effects are registered here."""

from dataclasses import dataclass

from hela.simulators.effects.dilution import Dilution
from hela.simulators.effects.model_error import ModelError
from hela.simulators.effects.parameter_scatter import ParameterScatter
from hela.simulators.parts import Effect, Prior
from hela.simulators.priors.nodes import NodePrior
from hela.simulators.priors.uniform import UniformPrior

EFFECTS: list[type[Effect]] = [Dilution]
"""What may act on a dwarf's flux under every method, in order and after the method's model error."""


@dataclass(frozen=True, kw_only=True)
class Method:
    prior: type[Prior] = UniformPrior
    model_error: tuple[type[Effect], ...] = ()
    as_published: bool = False  # the papers' noise, and interpolation of the flux itself
    trees: int
    min_samples_leaf: int
    min_impurity_decrease: float = 0.01
    equal_trees: bool = True
    summarise: bool = False  # grow the forest on learned summaries, and adjust its samples


METHODS = {
    "robust": Method(model_error=(ParameterScatter, ModelError), trees=192, min_samples_leaf=5),
    "paper": Method(prior=NodePrior, as_published=True, trees=3000, min_samples_leaf=1, equal_trees=False),
    "ideal": Method(trees=128, min_samples_leaf=10, min_impurity_decrease=0, summarise=True),
}
