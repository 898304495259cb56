"""The tools of HyperKB."""

from pathlib import Path

from graphkb import config
from graphkb.compat.hyperkb import context, entries, sessions, sync, tasks, upkeep, views, wire
from graphkb.profile import OldData, Profile
from graphkb.topics.topic_files import FOLDER

ROOT_VARIABLE = "HKB_PATH"

INSTRUCTIONS = (
    "Begin with hkb_session for a briefing, and use hkb_search or hkb_context before answering from memory. Record "
    "findings, decisions and tasks with hkb_add and hkb_task as they arise, in topics with dotted names such as "
    "shop.payments. Link with [[shop.payments]] or [[shop.payments#epoch]]."
)


def _old_data() -> OldData:
    root = config.user_path(config.setting(ROOT_VARIABLE) or "~")
    folder = root if root.name == FOLDER else root / FOLDER
    return OldData(folder, ROOT_VARIABLE if folder.parent != Path.home().resolve() else None)


PROFILE = Profile(
    tools=[*entries.tools, *tasks.tools, *sessions.tools, *views.tools, *context.tools, *upkeep.tools, *sync.tools],
    failure=wire.failure,
    instructions=INSTRUCTIONS,
    has_projects=False,
    old_data=_old_data,
)
