"""Who gets a session. `panel serve` listens on every interface, and the explorer has no login."""

import os
from ipaddress import ip_address

ALLOW_REMOTE = "HELA_ALLOW_REMOTE"
REFUSAL = (
    "This HELA Explorer serves only the machine that it runs on.\n"
    f"Reach it through an SSH tunnel, or have its operator start it with {ALLOW_REMOTE}=1."
)


def is_admitted(client: str | None) -> bool:
    if os.environ.get(ALLOW_REMOTE) == "1":
        return True
    try:
        address = ip_address(client or "")
    except ValueError:
        return False
    return (getattr(address, "ipv4_mapped", None) or address).is_loopback
