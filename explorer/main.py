"""Runs once for each visitor."""

from typing import Any

import panel as pn

from .access import REFUSAL, is_admitted
from .app import Explorer

pn.extension(respect_explicit_sizing=True)  # with no extension named, the page loads none

document: Any = pn.state.curdoc
if is_admitted(document.session_context.request.remote_ip):
    Explorer(document).page.servable()
else:
    pn.pane.Str(REFUSAL).servable(title="HELA Explorer")
