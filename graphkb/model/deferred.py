"""Models that are built on first use, because a command needs one of the many."""

from typing import Any

from pydantic import BaseModel, ConfigDict


class Deferred(BaseModel):
    __slots__ = ()

    model_config = ConfigDict(defer_build=True)

    @classmethod
    def model_rebuild(cls, **options: Any) -> bool | None:
        """Build the model without reading the first user's local variables, which can crash Python 3.13.0."""
        options["_parent_namespace_depth"] = 0
        return super().model_rebuild(**options)
