"""Every table. A change here needs a migration."""

from tggan.store.tables.access import (
    EventRow,
    GrantRow,
    IdempotentCallRow,
    KeyRow,
    ReleaseRow,
    TicketRow,
)
from tggan.store.tables.base import Json, Row, new_id
from tggan.store.tables.data import (
    DatasetRow,
    FileRow,
    ForecasterRow,
    InstallationRow,
    ModelNameRow,
    ModelRow,
    ReportRow,
)
from tggan.store.tables.privacy import ChargeRow, DisclosureRow, MeasurementRow, PopulationRow
from tggan.store.tables.work import (
    UNFINISHED,
    ChunkRow,
    GenerationRow,
    JobRow,
    Kind,
    Queue,
    ShareRow,
    Status,
    TotalRow,
    WorkerRow,
)

__all__ = [
    "UNFINISHED",
    "ChargeRow",
    "ChunkRow",
    "DatasetRow",
    "DisclosureRow",
    "EventRow",
    "FileRow",
    "ForecasterRow",
    "GenerationRow",
    "GrantRow",
    "IdempotentCallRow",
    "InstallationRow",
    "JobRow",
    "Json",
    "KeyRow",
    "Kind",
    "MeasurementRow",
    "ModelNameRow",
    "ModelRow",
    "PopulationRow",
    "Queue",
    "ReleaseRow",
    "ReportRow",
    "Row",
    "ShareRow",
    "Status",
    "TicketRow",
    "TotalRow",
    "WorkerRow",
    "new_id",
]
