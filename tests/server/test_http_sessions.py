"""A client's session over HTTP goes on working, however long it was idle."""

import json
import sys
import time
from contextlib import ExitStack

import anyio
import pytest
from http_support import ANN, BO, TOKENS, serving
from mcp import Client
from mcp.client.streamable_http import create_mcp_http_client, streamable_http_client
from support import Assistant, entity

pytestmark = pytest.mark.slow

IDLE_SECONDS = 0.3
IMPATIENT = [
    *(sys.executable, "-c"),
    f"from graphkb.server import sessions; sessions.IDLE_SECONDS = {IDLE_SECONDS}; import graphkb.__main__",
]


@pytest.mark.compat
def test_an_idle_session_is_released_and_goes_on_as_its_agent_and_user():
    with serving("--http", "--profile", "hyperkb,j5ed", env=TOKENS, program=IMPATIENT) as web:
        noor, eli = (ANN | web.session(ANN | {"X-User-Id": user}) for user in ("noor", "eli"))
        web.call(noor, "hkb_session", action="anchor", topics="pumps")
        time.sleep(IDLE_SECONDS * 2)
        assert web.ask("GET", "/health")[1]["activeSessions"] == 0

        (created,) = json.loads(web.call(noor, "create_entities", entities=[entity("Diary")]))
        assert created["observations"][::2] == ["authored_by:ann", "user_id:noor"]
        assert json.loads(web.call(noor, "hkb_session", action="anchor"))["anchors"] == ["pumps"]
        assert "Diary" not in web.call(eli, "read_graph", force=True)
        assert web.call(noor | BO, "read_graph")[0] == 400
        assert web.ask("DELETE", "/mcp", noor)[0] == 200
        assert web.call(noor, "read_graph")[0] == 400


@pytest.mark.anyio
async def test_the_sdks_client_goes_on_after_the_server_has_restarted():
    with ExitStack() as first:
        web = first.enter_context(serving("--http"))
        async with (
            create_mcp_http_client(web.headers) as connection,
            Client(streamable_http_client(web.url, http_client=connection), mode="legacy") as client,
        ):
            await Assistant(client).call("remember", text="The kiln is fired on Fridays")
            await anyio.to_thread.run_sync(first.close)
            with serving("--http", "--port", web.port):
                assert len((await Assistant(client).call("recall", query="kiln"))["hits"]) == 1
