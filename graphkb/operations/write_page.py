"""Writing a page that is kept in the store: whole, one section, or an addition."""

from dataclasses import replace

from graphkb.errors import Ambiguous, InvalidArgument, NotFound, quote
from graphkb.files import documents, sections
from graphkb.model import ids, keys, limits
from graphkb.model.rows import Node
from graphkb.operations.arguments import AnyText, Name, Positive
from graphkb.operations.declare import operation
from graphkb.operations.edit import text_links, versions
from graphkb.operations.pages import edits
from graphkb.operations.results import Result
from graphkb.operations.workspace import Workspace
from graphkb.search import resolve
from graphkb.store.transaction import Transaction
from graphkb.text.phrasing import listing


class WrittenPage(Result):
    id: str
    version: int
    notes: list[str] = []


@operation("changes")
def write_page(
    workspace: Workspace,
    title: Name,
    text: AnyText,
    *,
    section: Name | None = None,
    append: bool = False,
    version: Positive | None = None,
) -> WrittenPage:
    """Create or rewrite a Markdown wiki page, for what is too long for one memory. [[Name]] links to other pages
    and entities.

    Arguments:
        title: Or an existing page's id
        section: Write only under this heading; added if new
        append: Add to the end of the page or section
        version: The version that you read; refused if stale
    """
    with workspace.write("write") as transaction:
        old = _existing(transaction, title, global_too=bool(section or append or version))
        if version is not None and old is None:
            raise NotFound(f"There is no page {quote(title)} any more. To write it afresh, leave out version.")
        if old and version is not None:
            versions.require(old, version)
        page = _with_text(old or _blank(transaction, title), text, section, append=append)
        if old:
            edits.require_file_text(transaction, old, page)
            if version is None and not append:
                versions.require_text_as_shown(transaction, old)
        page = transaction.put(page, anew=old is None)
    notes = _missing_targets(workspace, page)
    if old and version is None and not append and old.text.strip() not in page.text:
        undoing = f"update(id={old.id!r}, restore={old.version})"
        notes.insert(0, f"It replaced text of {quote(old.title)}. To undo that: {undoing}.")
    if old and (not append or workspace.caller.shown.get(old.id) == old.version):  # or it may not know the rest
        versions.note_written(transaction, old, page)
    return WrittenPage(id=page.id, version=page.version, notes=notes)


def _existing(transaction: Transaction, title: str, *, global_too: bool) -> Node | None:
    """Find the page that an id means, or the one of this title in the caller's project, or else in `global`."""
    if ids.is_id(title):
        row = resolve.row(transaction, title)
        if not isinstance(row, Node) or row.kind != "document":
            raise InvalidArgument(f"{title} is not a page. Give a page's title or id, or change this with update.")
        return row
    named = (transaction.node(each.id) for each in transaction.find(keys.by_name(title)) if each.kind == "document")
    pages = [page for page in named if page and transaction.may_change(page) and _answers_to(page, title)]
    own = [page for page in pages if page.space.project == transaction.caller.project]
    pages = own if own or not global_too else pages
    pages = [page for page in pages if _title_key(page.title) == _title_key(title)] or pages
    pages = [page for page in pages if not page.path] or pages
    if len(pages) > 1:
        raise Ambiguous(f"{quote(title)} is ambiguous: it fits {listing([page.id for page in pages])}. Give the id.")
    return pages[0] if pages else None


def _answers_to(page: Node, title: str) -> bool:
    """Tell whether a page that a name lookup found has this title, or has it as an alias or a file name."""
    return keys.fold(page.title) != keys.fold(title) or _title_key(page.title) == _title_key(title)


def _title_key(title: str) -> str:
    """Fold a title as names are folded, but keep `-5 C` apart from `5 C`, and `__init__` from `init`."""
    return keys.fold(f"[{title}]")


def _blank(transaction: Transaction, title: str) -> Node:
    """Return a new page. Its id follows from its title, so two machines that both write it have written one page."""
    space = transaction.caller.space
    page_id = ids.derived("document", space, "page", _title_key(title))
    was_renamed = transaction.live(page_id) is not None
    return Node(id=transaction.new_id("document") if was_renamed else page_id, space=space, title=title)


def _with_text(page: Node, text: str, section: str | None, *, append: bool) -> Node:
    """Return the page with the text written into it. Its title stays, whatever heading the text has."""
    if section:
        text = _in_section(page, text, section, append=append)
    elif append:
        text = sections.written(page.text, None, text, append=True) if page.text else text
    if len(text.encode()) > limits.FILE_BYTES:
        raise InvalidArgument(f"{quote(page.title)} would be over the limit of 50 MiB. Write another page.")
    if section or (append and page.text):
        return replace(page, text=text)
    return replace(documents.with_text(page, text)[0], title=page.title)


def _in_section(page: Node, text: str, heading: str, *, append: bool) -> str:
    text = sections.without_heading(text, heading)  # callers often repeat it
    found = sections.named(page.text, heading)
    if len(found) > 1:
        raise Ambiguous(f"{quote(page.title)} has {len(found)} headings {quote(heading)}. Write the whole page.")
    if not found:
        signed = heading if heading.lstrip("#").startswith(" ") else f"## {heading}"
        return sections.written(page.text, None, f"{signed}\n\n{text}", append=True)
    return sections.written(page.text, found[0], text, append=append)


def _missing_targets(workspace: Workspace, page: Node) -> list[str]:
    view = workspace.read()
    missing = [quote(name) for name, target in text_links.spelt_in(view, page).items() if not view.live(target)]
    return [f"It links to {listing(missing)}, which nothing answers to yet."] if missing else []
