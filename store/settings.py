"""Where things are kept, and how long. Each field is read from `TGGAN_` and its name."""

from pathlib import Path
from typing import Annotated

from pydantic import AfterValidator, Field
from pydantic_settings import BaseSettings, SettingsConfigDict

Folder = Annotated[Path, AfterValidator(lambda path: path.expanduser().absolute())]


class Settings(BaseSettings):
    """With nothing set, everything is under `home`, and the service runs its own workers."""

    # The URLs hold passwords, so they stay out of error messages and of the repr.
    model_config = SettingsConfigDict(
        env_prefix="TGGAN_", env_ignore_empty=True, hide_input_in_errors=True, frozen=True
    )

    home: Folder = Field(Path("~/.tggan"), validate_default=True)
    database_url: str | None = Field(None, repr=False, pattern=r"^(postgres(ql)?|sqlite)\b.*://")
    broker_url: str | None = Field(None, repr=False, pattern=r"^rediss?://")
    storage_url: str | None = Field(None, repr=False, pattern=r"^(s3://|file://|[^:]*$)")

    # The processes that `tggan serve` runs itself. By default they follow the hardware.
    train_workers: int | None = Field(None, ge=0)
    generate_workers: int | None = Field(None, ge=0)

    lease_seconds: float = Field(20, ge=1)
    max_attempts: int = Field(3, ge=1)
    stream_idle_seconds: float = Field(300, gt=0)
    result_seconds: float = Field(7 * 86_400, gt=0)
    max_stored_edges: int = Field(2_000_000_000, ge=1)

    def scratch(self) -> Path:
        """The folder for temporary files, which may hold real rows. Old ones are swept."""
        folder = self.home / "scratch"
        folder.mkdir(mode=0o700, exist_ok=True)
        return folder
