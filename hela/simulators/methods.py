"""A method is a choice of parts and of the forest's settings. Priors and effects are registered here."""

from dataclasses import dataclass

from hela.simulators.effects.dilution import Dilution
from hela.simulators.effects.model_error import ModelError
from hela.simulators.effects.parameter_scatter import ParameterScatter
from hela.simulators.effects.real_residuals import RealResiduals
from hela.simulators.parts import Effect, Prior
from hela.simulators.priors.nodes import NodePrior
from hela.simulators.priors.uniform import UniformPrior

EFFECTS: list[type[Effect]] = [Dilution]
"""What may act on a dwarf's flux under every method, in order and after the method's model error."""


@dataclass(frozen=True, kw_only=True)
class Growth:
    """How the forest is grown."""

    trees: int
    min_samples_leaf: int
    min_impurity_decrease: float = 0.01
    equal_trees: bool = True
    summarise: bool = False  # on learned summaries, with its samples adjusted


@dataclass(frozen=True, kw_only=True)
class Method:
    prior: type[Prior] = UniformPrior
    evolves: bool = False  # whether a dwarf's prior is the evolutionary one instead, wherever that can be
    model_error: tuple[type[Effect], ...] = ()
    as_published: bool = False  # the papers' noise, and interpolation of the flux itself
    growth: Growth


ON_SUMMARIES = Growth(trees=64, min_samples_leaf=15, min_impurity_decrease=0, summarise=True)
METHODS = {
    "robust": Method(
        evolves=True,
        model_error=(ParameterScatter, ModelError, RealResiduals),
        growth=Growth(trees=192, min_samples_leaf=5),
    ),
    "paper": Method(
        prior=NodePrior, as_published=True, growth=Growth(trees=3000, min_samples_leaf=1, equal_trees=False)
    ),
    "ideal": Method(growth=ON_SUMMARIES),
}
