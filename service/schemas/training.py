"""The training request, as a JSON body or as an upload's query."""

from dataclasses import replace
from typing import Any

from pydantic import (
    Field,
    ValidationError,
    ValidationInfo,
    ValidatorFunctionWrapHandler,
    field_validator,
)

from tggan.model.options.privacy import PrivacyOptions
from tggan.model.options.training import (
    ENGINE_OPTIONS,
    EngineOptions,
    TrainingDates,
    TrainingOptions,
)
from tggan.service.schemas.base import Name, example, explained, fields_of
from tggan.store.records.models import TrainingSpec

ENGINE_FIELDS = {engine: fields_of(options) for engine, options in ENGINE_OPTIONS.items()}


def engine_options(value: Any, info: ValidationInfo) -> EngineOptions | None:
    """Checked against the engine that the request names."""
    if value is None or "engine" not in info.data:
        return None
    if not isinstance(value, dict):
        raise explained('options should be a JSON object, such as {"max_steps": 500}.')
    engine = info.data["engine"]
    options: EngineOptions = (
        ENGINE_FIELDS[engine].model_validate(value).given(ENGINE_OPTIONS[engine])
    )
    return options


class TrainingFields(fields_of(TrainingOptions, PrivacyOptions)):  # type: ignore[misc]
    @field_validator("epsilon", mode="wrap")
    @classmethod
    def _explain_epsilon(cls, value: Any, validate: ValidatorFunctionWrapHandler) -> Any:
        try:
            return validate(value)
        except ValidationError:
            raise explained("epsilon should be a number, or null for the real rows.") from None

    def spec(self) -> TrainingSpec:
        return TrainingSpec(
            self.name, self.given(TrainingOptions), self.options, self.given(PrivacyOptions)
        )


class TrainingRequest(TrainingFields, fields_of(TrainingDates)):  # type: ignore[misc]
    model_config = example(dataset_id="dataset_3f9c1a7e5b2d8046c1aa", name="city", epsilon=3)

    dataset_id: str = Field(description="The dataset to learn from.", max_length=100)
    name: Name | None = Field(
        None, description="By default the dataset's. A name in use gets its next version."
    )
    options: EngineOptions | None = Field(None, description="Settings of the chosen engine.")
    dry_run: bool = Field(False, description="Only say what it would cost.")

    _check_options = field_validator("options", mode="before")(engine_options)

    def spec(self) -> TrainingSpec:
        return replace(super().spec(), dates=self.given(TrainingDates))
