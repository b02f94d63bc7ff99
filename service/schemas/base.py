"""Base classes of requests and responses, and request fields made from options dataclasses."""

import dataclasses
from collections.abc import Callable, Collection, Mapping
from typing import Annotated, Any, ClassVar, Self, TypeVar, get_args, get_origin, get_type_hints

from pydantic import (
    AfterValidator,
    BaseModel,
    ConfigDict,
    Field,
    ModelWrapValidatorHandler,
    ValidationError,
    ValidationInfo,
    create_model,
    field_validator,
    model_validator,
)
from pydantic_core import InitErrorDetails, PydanticCustomError

from tggan.model.errors import InputError
from tggan.service.http.validation import MOST_FAULTS, unknown
from tggan.store.records.names import LONGEST_NAME, checked_name, checked_population

Settings = TypeVar("Settings")


def explained(detail: str) -> PydanticCustomError:
    """A validation error whose sentence is already written."""
    return PydanticCustomError("explained", "{detail}", {"detail": detail})


def _validated_by(rule: Callable[[str], str]) -> AfterValidator:
    def check(text: str) -> str:
        try:
            return rule(text)
        except InputError as error:
            raise explained(str(error)) from None

    return AfterValidator(check)


_Short = Annotated[str, Field(min_length=1, max_length=LONGEST_NAME)]
Name = Annotated[_Short, _validated_by(checked_name)]
PopulationName = Annotated[_Short, _validated_by(checked_population)]
Links = Annotated[
    dict[str, str],
    Field(
        description="The calls that can come next, as paths.",
        examples=[{"job": "/v1/jobs/job_15c4fe14f79b56065ced"}],
    ),
]


class Request(BaseModel):
    """A JSON body or a query. An unknown field is refused, with the nearest right name."""

    model_config = ConfigDict(extra="forbid", allow_inf_nan=False, coerce_numbers_to_str=True)

    @model_validator(mode="wrap")
    @classmethod
    def _explain_unknown(cls, data: Any, validate: ModelWrapValidatorHandler[Self]) -> Self:
        try:
            return validate(data)
        except ValidationError as error:
            found = [_restate(each, cls.model_fields) for each in error.errors()[:MOST_FAULTS]]
            raise ValidationError.from_exception_data(cls.__name__, found) from None

    @field_validator("*", mode="before")
    @classmethod
    def _check_kind(cls, value: Any, info: ValidationInfo) -> Any:
        """True is not 1, and databases take no NUL. One text will do for a list of them."""
        wanted = cls.model_fields[str(info.field_name)].annotation
        if isinstance(value, bool) and bool not in (wanted, *get_args(wanted)):
            raise ValueError("Input should not be true or false")
        if isinstance(value, str) and get_origin(wanted) in (list, tuple):
            value = [value]
        for text in value if isinstance(value, list) else [value]:
            if isinstance(text, str) and (b"\0" in text.encode()):
                raise ValueError("Input should be text without a NUL character")
        return value

    def given(self, options: type[Settings]) -> Settings:
        """The fields that belong to one options dataclass. Those left out keep its defaults."""
        names = {field.name for field in dataclasses.fields(options)}  # type: ignore[arg-type]
        return options(**{name: getattr(self, name) for name in names & self.model_fields_set})


def _restate(error: Mapping[str, Any], known: Collection[str]) -> InitErrorDetails:
    if error["type"] == "extra_forbidden":
        kind = explained(unknown("field", error["loc"][-1], known))
    elif error["type"] == "explained":
        kind = explained(error["ctx"]["detail"])
    else:
        kind = PydanticCustomError(error["type"], error["msg"])
    return {"type": kind, "loc": error["loc"], "input": error["input"]}


class Answer(BaseModel):
    """`model_validate` fills it from a row or a dataclass."""

    model_config = ConfigDict(
        from_attributes=True, json_schema_serialization_defaults_required=True
    )
    secrets: ClassVar[tuple[str, ...]] = ()  # fields that are never stored

    @classmethod
    def of(cls, source: object, **fields: Any) -> Self:
        """`fields`, and for the other fields, the attributes of `source` that have their names."""
        shared = (name for name in cls.model_fields.keys() - fields if hasattr(source, name))
        return cls.model_validate({name: getattr(source, name) for name in shared} | fields)


def fields_of(*classes: type, base: type[BaseModel] = Request) -> Any:
    """A model with the fields of dataclasses, so that each is declared once."""
    fields: dict[str, Any] = {
        field.name: (get_type_hints(each)[field.name], _field(field))
        for each in classes
        for field in dataclasses.fields(each)
    }
    return create_model("".join(each.__name__ for each in classes), __base__=base, **fields)


def _field(field: dataclasses.Field[Any]) -> Any:
    if field.default_factory is not dataclasses.MISSING:
        return Field(default_factory=field.default_factory, **field.metadata)
    return Field(... if field.default is dataclasses.MISSING else field.default, **field.metadata)


def with_example(value: object, description: str | None = None) -> Any:
    """A required field of an answer, which the OpenAPI document shows with this value."""
    return Field(examples=[value], description=description)


def example(**value: Any) -> ConfigDict:
    """A `model_config` that shows this value in the OpenAPI document."""
    return ConfigDict(json_schema_extra={"examples": [value]})
