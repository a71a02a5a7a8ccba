"""Runs once for each visitor."""

from typing import Any

import panel as pn
from panel.io.resources import LOCAL_DIST

from .access import REFUSAL, is_admitted
from .app import Explorer

pn.extension(respect_explicit_sizing=True)  # with no extension named, the page loads none

document: Any = pn.state.curdoc
# Panel sets this only with the HTML. A session that a late websocket starts would take its styles from the internet.
document.template_variables.setdefault("dist_url", LOCAL_DIST)
if is_admitted(document.session_context.request.remote_ip):
    Explorer(document).page.servable()
else:
    pn.pane.Str(REFUSAL).servable(title="HELA Explorer")
