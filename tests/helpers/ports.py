"""Ports on loopback, for servers that cannot be told to take any."""

import socket
from contextlib import ExitStack


def free_ports(count):
    with ExitStack() as stack:
        return [stack.enter_context(socket.create_server(("127.0.0.1", 0))).getsockname()[1] for _ in range(count)]
