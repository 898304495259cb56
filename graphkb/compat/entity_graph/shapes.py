"""The arguments and results that the three knowledge-graph servers share."""

from collections.abc import Iterable
from typing import Annotated

from pydantic import AfterValidator, BaseModel, Field

from graphkb import config
from graphkb.operations import arguments
from graphkb.operations.entity_lists import Entity, EntityGraph, Relation
from graphkb.profile import Array, Json, OldData

Text = Annotated[str, AfterValidator(arguments.memory_sized)]


class GivenEntity(BaseModel):
    name: Text
    type: Text = Field(alias="entityType")
    observations: Array[Text] = Field([], description="Facts about it, one in each string")


class GivenRelation(BaseModel):
    source: Text = Field(alias="from", description="An entity's name")
    target: Text = Field(alias="to", description="An entity's name")
    type: Text = Field(alias="relationType", description="A verb in the active voice, such as works_at")


class Addition(BaseModel):
    entityName: Text
    contents: Array[Text]


class Deletion(BaseModel):
    entityName: Text
    observations: Array[Text]


def entities_out(entities: Iterable[Entity]) -> list[Json]:
    return [{"name": each.name, "entityType": each.type, "observations": each.observations} for each in entities]


def relations_out(relations: Iterable[Relation | GivenRelation]) -> list[Json]:
    return [{"from": each.source, "to": each.target, "relationType": each.type} for each in relations]


def graph_out(graph: EntityGraph) -> Json:
    return {"entities": entities_out(graph.entities), "relations": relations_out(graph.relations)}


def chosen_file(variable: str, *, tagged: bool = False) -> OldData | None:
    return OldData(config.user_path(path), variable, tagged) if (path := config.setting(variable)) else None
