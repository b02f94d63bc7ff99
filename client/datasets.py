"""An uploaded edge list."""

from typing import Self, Unpack

from tggan.client.connection import Json
from tggan.client.errors import ProblemError, UsageError
from tggan.client.forecasters import Forecaster, start_forecaster
from tggan.client.models import Model
from tggan.client.options import (
    FileOptions,
    ForecastOptions,
    NodeColumns,
    TrainingOptions,
    training_fields,
)
from tggan.client.resource import Resource
from tggan.client.uploads import Table, name_of, send_table


class Dataset(Resource):
    """Its fields say how the file was understood: `edges`, `people`, `columns` and so on."""

    def add(self, *tables: Table, **options: Unpack[FileOptions]) -> Self:
        """Add files, one after another, with the first one's settings. A zip may hold several."""
        for table in tables:
            query = {**options, "name": options.get("name") or name_of(table)}
            try:
                self.data = send_table(self._connection, "POST", self._files, table, query)
            except ProblemError as problem:
                if len(tables) > 1 and query["name"]:
                    problem.add_note(f"The file that was refused is {query['name']}.")
                raise
        return self

    def remove_file(self, file: str) -> Self:
        """By its id or name in `files`. Models stay, and forecasters that learned from it go."""
        files = self.refresh()["files"]
        found = [each for each in files if file in (each["id"], each["name"])]
        found = found or [each for each in files if name_of(each["name"]) == name_of(file)]
        if len(found) != 1:
            raise UsageError(f'{len(found)} of its files are called "{file}". Give the id of one.')
        self.data = self._connection.call("DELETE", f"{self._files}/{found[0]['id']}")
        return self

    def remove_person(self, person: str | int) -> Self:
        """Delete their rows from every file. Models stay, and forecasters that had them go."""
        path = f"{self._path}/removals"
        self.data = self._connection.call("POST", path, json={"person": person})
        return self

    @property
    def _files(self) -> str:
        return f"{self._path}/files"

    def set_nodes(
        self, table: Table, *, public: bool = False, **columns: Unpack[NodeColumns]
    ) -> Self:
        """Give a table of all nodes. Private models use it only if it is `public`."""
        path = f"{self._path}/nodes"
        self.data = send_table(self._connection, "PUT", path, table, {"public": public, **columns})
        return self

    def preview_nodes(
        self, table: Table, *, public: bool = False, **columns: Unpack[NodeColumns]
    ) -> Json:
        """The `columns` and a `preview` of what `set_nodes` would take. Nothing is stored."""
        query = {"public": public, "dry_run": True, **columns}
        answer = send_table(self._connection, "PUT", f"{self._path}/nodes", table, query)
        return dict(answer["node_table"])

    def remove_nodes(self) -> Self:
        """Models that were trained with the table keep it."""
        self._connection.call("DELETE", f"{self._path}/nodes")
        self.data = self._connection.call("GET", self._path)
        return self

    def train(self, **options: Unpack[TrainingOptions]) -> Model:
        """Start a training. Call `wait` on the result before you use it."""
        request = {"dataset_id": self.id, **training_fields(options)}
        return Model(self._connection, self._connection.call("POST", "/v1/models", json=request))

    def cost(self, **options: Unpack[TrainingOptions]) -> Json:
        """What `train` would learn from, and what it would take from the privacy budget."""
        request = {"dataset_id": self.id, **training_fields(options), "dry_run": True}
        return self._connection.call("POST", "/v1/models", json=request)

    def forecast(self, **options: Unpack[ForecastOptions]) -> Forecaster:
        """Start training a forecaster on the real rows."""
        return start_forecaster(self._connection, {"dataset_id": self.id, **options})
