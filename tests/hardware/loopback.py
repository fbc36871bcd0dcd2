"""Stop, and record, any connection or name look-up that would leave this machine."""

import ipaddress
import sys

_ADDRESS = {"socket.connect": 1, "socket.sendto": 1, "socket.sendmsg": 1, "socket.getnameinfo": 0}
_HOST = ("socket.getaddrinfo", "socket.gethostbyname", "socket.gethostbyaddr")


class Guard:
    def __init__(self):
        self.active, self.refused = False, []

    def check(self, event, arguments):
        if not self.active or (event not in _ADDRESS and event not in _HOST):
            return
        host = arguments[_ADDRESS.get(event, 0)]
        if event in _ADDRESS:
            if not isinstance(host, tuple):
                return
            host = host[0]
        try:
            allowed = ipaddress.ip_address(host).is_loopback
        except ValueError:
            allowed = False
        if not allowed:
            # IBM's client swallows some errors, so raising alone would not fail a test.
            self.refused.append(host)
            raise ConnectionError(f"{host!r} is not a loopback address")


GUARD = Guard()
sys.addaudithook(GUARD.check)

if __name__ == "__main__":
    GUARD.active = True
    from qwitlab.cli import main

    try:
        main(prog_name="qwitlab")
    finally:
        if GUARD.refused:
            sys.exit(f"refused: {GUARD.refused}")
