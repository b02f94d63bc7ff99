"""The request for a table of counts."""

from pydantic import Field

from tggan.model.options.counts import CountsFormat, CountsOptions
from tggan.service.schemas.base import fields_of
from tggan.service.schemas.generations import OVERRIDES_ACCEPT


class CountsQuery(fields_of(CountsOptions)):  # type: ignore[misc]
    format: CountsFormat | None = Field(
        None,
        description=f"csv by default. geojson needs source or target in by. {OVERRIDES_ACCEPT}",
        examples=["csv"],
    )
    preview: bool = Field(False, description="Log it as a preview, as the web page's charts do.")
