"""Runs once for each visitor."""

import panel as pn

from .access import REFUSAL, is_admitted
from .app import Explorer

pn.extension(respect_explicit_sizing=True)  # with no extension named, the page loads none

if is_admitted(pn.state.curdoc.session_context.request.remote_ip):
    Explorer(pn.state.curdoc).page.servable()
else:
    pn.pane.Str(REFUSAL).servable(title="HELA Explorer")
