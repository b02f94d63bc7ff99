import numpy as np
import polars as pl


def test_temporal_data_holds_the_same_edges_as_the_frame(city):
    synthetic = city.model.generate(samples=50)
    data, frame = synthetic.to_temporal_data(), synthetic.to_polars()
    frame = frame.with_columns(t=pl.col("started_at").dt.epoch("s"))
    frame = frame.sort("t", maintain_order=True)
    names = np.array([node["node"] for node in city.model.nodes()])
    assert names[data.src].tolist() == frame["origin"].to_list()
    assert names[data.dst].tolist() == frame["destination"].to_list()
    assert data.t.tolist() == frame["t"].to_list()
    assert not data.t.is_floating_point()
    kinds = set(zip(data.msg[:, 0].tolist(), frame["pass_type"], strict=True))
    assert len(kinds) == frame["pass_type"].n_unique() == len(data.msg.unique())
    assert sum(map(len, data.train_val_test_split())) == len(frame)
