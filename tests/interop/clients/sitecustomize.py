"""Loaded by every Python that has this folder on its path. It stops, and writes down, any attempt
to reach an address other than loopback, such as a client's way of finding its own address."""

import os
import sys


def refuse_other_hosts(event, arguments):
    if event not in ("socket.connect", "socket.sendto") or not isinstance(arguments[1], tuple):
        return
    host = arguments[1][0]
    if host not in ("127.0.0.1", "::1", "localhost"):
        with open(os.environ["REFUSED_HOSTS"], "a") as record:
            print(host, file=record)
        raise PermissionError(f"{host} is not loopback")


sys.addaudithook(refuse_other_hosts)
