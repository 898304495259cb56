"""The stored settings of topics. They are kept with the store's own, and `graphkb config` shows them all."""

from pydantic import Field

from graphkb.model.limits import MEMORY_BYTES
from graphkb.store.preferences import Preferences


class TopicSettings(Preferences):
    default_source: str = Field(
        default="", max_length=200, description="The author of entries when HKB_SOURCE is not set"
    )
    max_entry_size: int = Field(default=MEMORY_BYTES, gt=0, le=MEMORY_BYTES, description="The most bytes in an entry")
    route_confidence_threshold: float = Field(
        default=0.6, ge=0, le=1, description="The score at which an entry is routed"
    )
    rg_weight: float = Field(default=0.5, ge=0, description="The weight of literal matches in a search of entries")
    bm25_weight: float = Field(default=0.5, ge=0, description="The weight of whole words in a search of entries")
    recency_half_life_days: int = Field(default=180, gt=0, description="How fast an entry's age counts against it")
