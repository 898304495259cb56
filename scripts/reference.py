"""Print the operations' reference: python scripts/reference.py > docs/reference/operations.md"""

import sys
from collections.abc import Iterator

from graphkb.operations.catalogue import OPERATIONS

HEAD = """# Reference

Each operation is an MCP tool, a method of `graphkb.open()` and a command. All three take the same arguments and give
the same JSON, except that the tool and `--json` leave out optional fields that are empty. On the command line,
required arguments are positional, the others are options, and `_` is written `-`.

Every operation also takes `project`. `max_tokens` is the reply's budget; see [replies](../start/guide.md#replies).

`scripts/reference.py` writes this page from the code.
"""


def lines() -> Iterator[str]:
    yield HEAD
    for operation in OPERATIONS:
        yield f"## {operation.name}\n\n{operation.description.replace('[[Name]]', '`[[Name]]`')}\n"
        yield "| Argument | Type | Meaning |\n|---|---|---|"
        for name, schema in operation.schema["properties"].items():
            if name != "project":
                kind = (
                    f"list of {' / '.join(schema['items'].get('enum', ['strings']))}"
                    if "items" in schema
                    else schema["type"]
                )
                need = "required" if name in operation.schema.get("required", ()) else schema.get("default")
                yield f"| `{name}` | {kind}{f' ({need})' if need else ''} | {schema.get('description', '')} |"
        fields = operation.result.model_fields
        yield f"\nResult: {', '.join(f'`{name}`' for name in fields)}.\n"


if __name__ == "__main__":
    sys.stdout.buffer.write("\n".join(lines()).encode())
