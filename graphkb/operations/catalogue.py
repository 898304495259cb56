"""The thirteen operations, in the order in which every door lists them."""

from graphkb.operations.cypher import cypher
from graphkb.operations.declare import Operation
from graphkb.operations.forget import forget
from graphkb.operations.history import history
from graphkb.operations.ingest import ingest
from graphkb.operations.link import link
from graphkb.operations.lint import lint
from graphkb.operations.open_nodes import open_nodes
from graphkb.operations.overview import overview
from graphkb.operations.recall import recall
from graphkb.operations.remember import remember
from graphkb.operations.results import Result
from graphkb.operations.update import update
from graphkb.operations.visualize import visualize
from graphkb.operations.write_page import write_page

OPERATIONS: tuple[Operation[..., Result], ...] = (
    remember,
    recall,
    open_nodes,
    overview,
    update,
    forget,
    link,
    history,
    write_page,
    ingest,
    lint,
    cypher,
    visualize,
)
