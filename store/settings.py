"""The installation's settings. Each field is read from `TGGAN_` and its name."""

from pathlib import Path
from typing import Annotated
from urllib.parse import urlsplit

from pydantic import AfterValidator, Field, ValidationInfo, field_validator
from pydantic_settings import BaseSettings, SettingsConfigDict

Folder = Annotated[Path, AfterValidator(lambda path: path.expanduser().absolute())]
SCHEMES = {
    "database_url": ("postgresql", "postgres", "sqlite"),
    "broker_url": ("redis", "rediss"),
    "storage_url": ("s3", "file", ""),
}


class Settings(BaseSettings):
    """With nothing set, everything is under `home`, and the service runs its own workers."""

    # The URLs hold passwords, so they stay out of error messages and of the repr.
    model_config = SettingsConfigDict(
        env_prefix="TGGAN_", env_ignore_empty=True, hide_input_in_errors=True, frozen=True
    )

    home: Folder = Field(default=Path("~/.tggan"), validate_default=True)
    database_url: str | None = Field(default=None, repr=False)
    broker_url: str | None = Field(default=None, repr=False)
    storage_url: str | None = Field(default=None, repr=False)

    # The processes that `tggan serve` runs itself. By default they follow the hardware.
    train_workers: int | None = Field(default=None, ge=0)
    generate_workers: int | None = Field(default=None, ge=0)

    shard_rows: int = Field(default=1_000_000, ge=100, le=50_000_000)
    lease_seconds: float = Field(default=20, ge=1)
    worker_idle_seconds: float = Field(default=60, gt=0)
    max_attempts: int = Field(default=3, ge=1)
    stream_idle_seconds: float = Field(default=300, gt=0)
    result_seconds: float = Field(default=7 * 86_400, gt=0)
    max_stored_edges: int = Field(default=2_000_000_000, ge=1)
    max_stored_bytes: int = Field(default=10**12, ge=1)  # of each key

    @field_validator(*SCHEMES)
    @classmethod
    def _has_a_known_scheme(cls, url: str | None, info: ValidationInfo) -> str | None:
        name = str(info.field_name)
        if name == "storage_url" and url is not None and Path(url).drive:  # C: is no scheme
            return url
        if url is not None and urlsplit(url).scheme.partition("+")[0] not in SCHEMES[name]:
            known = " or ".join(
                f"{scheme}://" if scheme else "a folder" for scheme in SCHEMES[name]
            )
            raise ValueError(f"TGGAN_{name.upper()} must start with {known}.")
        return url

    def as_environment(self) -> dict[str, str]:
        """For a child process. An empty value hides the one that it would inherit."""
        return {
            f"TGGAN_{name.upper()}": "" if value is None else str(value) for name, value in self
        }

    def scratch(self) -> Path:
        """The folder for temporary files, which may hold real rows. Old ones are swept."""
        folder = self.home / "scratch"
        folder.mkdir(mode=0o700, exist_ok=True)
        return folder
