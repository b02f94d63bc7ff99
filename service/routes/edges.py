"""Routes that download a model's edges, graphs and nodes."""

from typing import Annotated, get_args

import polars as pl
from fastapi import Query, Request, Response

from tggan.model.core.schema import Schema
from tggan.model.options.generation import EdgeFormat, GenerationOptions
from tggan.model.writing import MEDIA_TYPES, SUFFIXES, Format, encode_table
from tggan.service.dependencies import App, Caller, Storage
from tggan.service.downloads import delivery
from tggan.service.downloads.response import attachment
from tggan.service.http.negotiation import choose_format
from tggan.service.http.openapi import file_answer
from tggan.service.http.routing import make_router
from tggan.service.lookups import ModelReference, find_model
from tggan.service.schemas.generations import EdgesQuery, GraphsQuery
from tggan.store.backend.database import Store
from tggan.store.records import models
from tggan.store.records.events import Action, record

router = make_router("/v1/models", "synthetic data")

TABLES: dict[str, EdgeFormat] = {
    MEDIA_TYPES[format].partition(";")[0]: format for format in get_args(EdgeFormat)
}
GRAPHS = {MEDIA_TYPES["graphs"]: "ndjson", MEDIA_TYPES["graphs_json"]: "json"}


@router.get("/{id}/edges", response_class=Response, responses=file_answer(TABLES, delivery.HEADERS))
def stream_edges(
    reference: ModelReference,
    query: Annotated[EdgesQuery, Query()],
    request: Request,
    caller: Caller,
    service: App,
) -> Response:
    """Stream synthetic edges in the upload's own columns, ordered by sample and then time.

    With no size given, there are about as many as in the training data. If the stream fails part
    way, the connection is broken, so a short file never looks complete.
    """
    format = query.format or choose_format(request, TABLES)
    action: Action = "model.previewed" if query.preview else "model.downloaded"
    options = query.given(GenerationOptions)
    return delivery.stream(service, caller, reference, options, format, action)


@router.get(
    "/{id}/graphs", response_class=Response, responses=file_answer(GRAPHS, delivery.HEADERS)
)
def stream_graphs(
    reference: ModelReference,
    query: Annotated[GraphsQuery, Query()],
    request: Request,
    caller: Caller,
    service: App,
) -> Response:
    """Stream one graph for each sample, for `networkx.node_link_graph(data, edges="edges")`."""
    wanted = query.format or choose_format(request, GRAPHS)
    format: Format = "graphs_json" if wanted == "json" else "graphs"
    return delivery.stream(service, caller, reference, query.given(GenerationOptions), format)


@router.get("/{id}/nodes", response_class=Response, responses=file_answer(TABLES))
def get_nodes(
    reference: ModelReference,
    request: Request,
    caller: Caller,
    store: Storage,
    format: Annotated[EdgeFormat | None, Query(description="csv by default.")] = None,
) -> Response:
    """Get the nodes that the model knows, with their attributes."""
    format = format or choose_format(request, TABLES)
    with store.read() as db:
        model = find_model(db, caller, reference)
    table = encode_table(_node_table(models.schema(store, model)), format)
    record_read(store, request, "model.downloaded", model.id, table="nodes", format=format)
    name = f"{model.name}-{model.version}-nodes{SUFFIXES[format]}"
    return Response(table, headers=attachment(name), media_type=MEDIA_TYPES[format])


def record_read(
    store: Store, request: Request, action: Action, subject: str, **details: object
) -> None:
    """Log that a table was sent. A HEAD request sends none."""
    if request.method != "HEAD":
        with store.write() as db:
            record(db, request.state.key.name, action, subject, **details)


def _node_table(schema: Schema) -> pl.DataFrame:
    nodes = schema.nodes
    labels = {
        column.name: nodes.labels[column.key]
        for column in schema.layout.columns
        if column.key in nodes.labels and column.name != "node"
    }
    return pl.DataFrame({"node": nodes.names, **labels, **nodes.attributes}, strict=False)
