"""An example's settings in the page's address, so that a link repeats the run."""

from dataclasses import replace
from urllib.parse import parse_qsl, urlencode

from . import typed
from .form import BANDS, Form
from .subject import examples

_KEYS = (
    *BANDS,
    *("distance", "resolution", "snr", "range", "method", "pooled", "species", "direct", "any_flux"),
    *("radius", "evolution", "trees", "simulations", "seed", "priors", "planet", "instrument", "conventions"),
)


def query_of(form: Form) -> str:
    """Empty for the user's own files, which a link cannot carry."""
    if not form.subject.is_example or not all(isinstance(grid, str) for grid in form.grids):
        return ""
    pairs = [("example", form.subject.kind), *(("grid", str(grid)) for grid in form.grids)]
    pairs += [("mask", ":".join(map(typed.written, mask))) for mask in form.masks]
    return "?" + urlencode([*pairs, *(item for item in form.values.items() if _is_known(item[0]))], safe=":")


def form_of(query: str) -> Form:
    """Grids stay names, which are only ever looked up in the catalogue."""
    pairs = parse_qsl(query.lstrip("?"))[:200]
    example = dict(pairs).get("example", "")
    form = Form.of_example(example if example in examples() else "gj570d")
    grids = tuple(dict.fromkeys(value.lower() for key, value in pairs if key == "grid"))
    masks = tuple(typed.span(value, "A mask in the link") for key, value in pairs if key == "mask")
    values = {key: value for key, value in pairs if _is_known(key)}
    if example and grids:  # a whole form, in which a field that is missing is empty
        return Form(form.subject, grids, masks).filled(values)
    return replace(form, grids=grids or form.grids, masks=masks or form.masks).filled(values)


def _is_known(key: str) -> bool:
    return key.partition(".")[0] in _KEYS
