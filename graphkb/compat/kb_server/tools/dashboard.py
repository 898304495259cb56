"""dashboard.projects"""

from typing import Annotated
from urllib.parse import parse_qsl, urlencode, urlsplit

from pydantic import Field

from graphkb.compat.kb_server import wire
from graphkb.files import shortcut
from graphkb.operations.arguments import WholeNumber
from graphkb.operations.workspace import Workspace
from graphkb.profile import Json, StartDashboard, Tool
from graphkb.store.view import View


def tools(start: StartDashboard) -> list[Tool]:
    collected = wire.Collector()

    @collected.add("adds", idempotent=True)
    def dashboard_projects(
        workspace: Workspace,
        project_id: wire.ProjectId | None = None,
        project_root: wire.PathText | None = None,
        limit: wire.UpTo100 | None = None,
        port: Annotated[WholeNumber, Field(ge=1024, le=65535)] | None = None,
    ) -> Json:
        """Start the web dashboard on this machine, and return its URL for the user to open.

        Arguments:
            limit: Has no effect
            port: A free one if left out
        """
        if project_id or project_root:
            project = wire.in_project(workspace, project_id, project_root).caller.project
        else:
            project = _project_of_newest_memory(workspace.read()) or "legacy"
        link = urlsplit(start(port))
        query = urlencode([("project_id", project), *parse_qsl(link.query)])
        url, used = link._replace(query=query).geturl(), link.port
        file = shortcut.write(workspace.store.cache.folder("pictures"), url)
        elsewhere = f" It was running already, so it stays on port {used}." if port not in (None, used) else ""
        return {
            "dashboard_url": url,
            "dashboard_file": str(file),
            "file_path": str(file),
            "message": f"The dashboard is at {url} for as long as this server runs.{elsewhere}",
        }

    return [wire.dotted(tool) for tool in collected]


def _project_of_newest_memory(view: View) -> str | None:
    return next((each["project"] for each in view.ask("project_of_newest_memory", readable=view.readable_keys())), None)
