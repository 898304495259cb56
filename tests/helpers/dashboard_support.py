"""A real dashboard for tests, and a plain client for it."""

import http.client
import json
from contextlib import closing, contextmanager
from typing import NamedTuple
from urllib.parse import parse_qs, urlencode, urlsplit

from graphkb import config
from graphkb.dashboard.host import Dashboard
from graphkb.operations.workspace import Workspace


class Reply(NamedTuple):
    status: int
    headers: http.client.HTTPMessage
    text: str

    def json(self):
        assert self.headers["Content-Type"] == "application/json", self.text
        return json.loads(self.text)


class Web:
    """Like curl, it sends no Origin and no Content-Type. It sends the token of its link, if there is one."""

    def __init__(self, url):
        self.link, self.place = url, urlsplit(url).netloc
        self.token = parse_qs(urlsplit(url).query).get("token", [""])[0]
        self.headers = {"Authorization": f"Bearer {self.token}"} if self.token else {}
        self.url = f"http://{self.place}"

    def send(self, method, path, body=None, headers=None, **query):
        data = body if body is None or isinstance(body, bytes) else json.dumps(body).encode()
        with closing(http.client.HTTPConnection(self.place, timeout=60)) as connection:
            connection.request(
                method, path + (f"?{urlencode(query)}" if query else ""), data, self.headers | (headers or {})
            )
            reply = connection.getresponse()
            return Reply(reply.status, reply.headers, reply.read().decode())

    def get(self, path, **query):
        reply = self.send("GET", path, **query)
        assert reply.status == 200, reply.text
        return reply.json()

    def write(self, method, path, body=None, **query):
        reply = self.send(method, path, body, **query)
        return reply.status, reply.json()

    def refusal(self, method, path, body=None, headers=None, **query):
        reply = self.send(method, path, body, headers, **query)
        assert reply.headers["Content-Type"].startswith("text/plain"), reply.text
        return reply.status, reply.text


@contextmanager
def dashboard(agent=None):
    workspace = Workspace.open(None, config.caller(None, agent))
    with closing(workspace.store), closing(Dashboard(lambda: workspace)) as board:
        yield Web(board.start().for_the_user)
