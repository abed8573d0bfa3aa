"""The types of a stored model's fields, by which pydantic reads `Model` and the dataclasses within it.

To add a field, give its dataclass a type and a default. JSON that was stored without the field gets that
default. If older versions behave by another value, name it in `older_json_has` where the dataclass is used.
The first field added after a release raises `FORMAT` and `SEVERAL_FORMAT` past both, so that the release
refuses what it cannot read.

Stored versions are read by these types too, so never narrow one. `model_checks` compares fields.
"""

from typing import Annotated, Any

from pydantic import BeforeValidator, Field, StrictFloat, StrictInt

FORMAT = 5
SEVERAL_FORMAT = 6  # of a model with several labels to an example, which no release before it may read
LARGEST_COUNT = 10**12
LARGEST_WEIGHT = 1e6
LARGEST_MEAN = 1e9

Count = Annotated[StrictInt, Field(ge=0, le=LARGEST_COUNT)]
PositiveCount = Annotated[Count, Field(ge=1)]
Weight = Annotated[StrictFloat, Field(ge=-LARGEST_WEIGHT, le=LARGEST_WEIGHT)]
Mean = Annotated[StrictFloat, Field(ge=-LARGEST_MEAN, le=LARGEST_MEAN)]
Amount = Annotated[StrictFloat, Field(ge=0, le=1e15)]
Share = Annotated[StrictFloat, Field(ge=0, le=1)]


def older_json_has(**values: Any) -> BeforeValidator:
    """Give these values to fields that a dataclass's JSON lacks, in place of their defaults."""
    return BeforeValidator(lambda data: values | data if isinstance(data, dict) else data)
