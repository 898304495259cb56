"""The socket that an HTTP server listens on."""

import socket

from graphkb.errors import InvalidArgument


def listen(host: str, port: int, remedy: str) -> tuple[socket.socket, str]:
    """The socket, and its address as a URL. Port 0 takes a free one."""
    try:
        listener = socket.create_server((host, port), family=socket.AF_INET6 if ":" in host else socket.AF_INET)
    except OSError as error:
        cause = (error.strerror or str(error)).partition(" (while")[0].rstrip(".")  # os.strerror lacks Windows's codes
        raise InvalidArgument(f"Cannot listen on {host} port {port}: {cause}. {remedy}") from error
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)  # or each reply waits 40 ms for its acknowledgement
    return listener, f"http://{f'[{host}]' if ':' in host else host}:{listener.getsockname()[1]}"
