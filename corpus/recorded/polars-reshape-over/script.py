import polars as pl

frame = pl.DataFrame({"group": [1, 1, 1, 2], "value": [1, 2, 3, 4]})
print(frame.select(pl.col("value").reshape((1, -1)).over("group")))
