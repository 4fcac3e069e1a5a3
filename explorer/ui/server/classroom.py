"""The address at which a class can reach this computer."""

import ipaddress
import socket

from explorer.messages import say


def addresses() -> list[str]:
    """Those of the network cards that are up, the likeliest first: home and school ranges before Docker's."""
    import psutil

    up = {name for name, state in psutil.net_if_stats().items() if state.isup}
    found = [
        entry.address
        for name, entries in psutil.net_if_addrs().items()
        for entry in entries
        if name in up and entry.family == socket.AF_INET
    ]
    usable = [
        text
        for text in found
        if not (ipaddress.ip_address(text).is_loopback or ipaddress.ip_address(text).is_link_local)
    ]
    return sorted(usable, key=lambda text: (text.startswith("172."), not text.startswith("192.168."))) or ["127.0.0.1"]


def announce(port: int, secure: bool) -> str:
    import segno

    first, *others = (f"{'https' if secure else 'http'}://{address}:{port}/" for address in addresses())
    print(say("class.address", address=first))
    segno.make(first, micro=False).terminal()
    if others:
        print(say("class.others", addresses=" ".join(others)))
    print(say("class.secure" if secure else "class.plain"), flush=True)
    return first
