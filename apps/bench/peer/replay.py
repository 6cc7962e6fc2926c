"""replay.py TICKS.csv DIRECTORY jsonl|parquet

The clean ticks and the default features of a file, in Polars. It prints how many ticks it kept.
It sorts the whole file in memory, and gives no verdicts, gaps or report.
"""

import sys
from pathlib import Path

import polars as pl

source, directory, output = sys.argv[1:]
FIELDS = ["symbol", "event_time_us", "event_id", "source", "seq", "side", "price", "qty"]
SPANS = ["1s", "10s", "1m"]
LAST_TRADES = 100


def write(frame, name):
    path = Path(directory, f"{name}.{output}")
    if output == "parquet":
        frame.write_parquet(path)
    else:
        frame.write_ndjson(path)


def within(span, term, figure="sum"):
    rolling = getattr(pl.col(term), f"rolling_{figure}_by")
    return rolling("at", span, closed="both").over("symbol")


ticks = pl.read_csv(source, columns=FIELDS, schema_overrides={"event_id": pl.String, "qty": pl.Float64})
ticks = ticks.unique(["symbol", "source", "event_id"], keep="first", maintain_order=True).sort("event_time_us")
Path(directory).mkdir(exist_ok=True)
write(ticks, "clean")

terms = ticks.lazy().with_columns(
    at=pl.from_epoch("event_time_us", "us"),
    notional=pl.col("price") * pl.col("qty"),
    flow=pl.col("qty") * pl.when(side="BUY").then(1).otherwise(-1),
    count=pl.lit(1.0),
)
sums = {f"{term}_{span}": within(span, term) for span in SPANS for term in ["notional", "qty", "flow", "count"]}
for term in ["notional", "qty", "flow"]:
    sums[f"{term}_{LAST_TRADES}"] = pl.col(term).rolling_sum(LAST_TRADES, min_samples=1).over("symbol")

features = [within("1m", "price", "max").alias("high_1m"), within("1m", "price", "min").alias("low_1m")]
features += [pl.col(f"{term}_{span}") for span in SPANS for term in ["notional", "count"]]
for name, term in [("vwap", "notional"), ("pressure", "flow")]:
    for window in [*SPANS, LAST_TRADES]:
        features.append((pl.col(f"{term}_{window}") / pl.col(f"qty_{window}")).alias(f"{name}_{window}"))
write(terms.with_columns(**sums).select("symbol", "event_id", "event_time_us", *features).collect(), "features")
print(ticks.height)
