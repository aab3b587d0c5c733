"""The bounds of a list's query parameters."""

from typing import Annotated

from pydantic import Field

DEFAULT_LIMIT = 50
Limit = Annotated[int, Field(ge=1, le=200)]
Offset = Annotated[int, Field(ge=0, le=10**9)]
Id = Annotated[int, Field(ge=1, le=2**63 - 1)]
