"""Measures Flink SQL on the Nexmark queries, for Flink.pm.

usage: python flink_nexmark.py DIRECTORY

It answers first with Flink's version.  Then, for each query named on a line of its input, it runs
that twice over auction.csv and bid.csv in DIRECTORY, and answers with the JVM's CPU seconds in
the second run.  docs/performance.md lists the work that Flink is spared.
"""

import os
import sys
from pathlib import Path

from pyflink.common import Configuration
from pyflink.java_gateway import get_gateway
from pyflink.table import EnvironmentSettings, TableDescriptor, TableEnvironment
from pyflink.version import __version__ as flink_version

LOOPBACK = "127.0.0.1"
SETTINGS = {
    "parallelism.default": "1",
    "pipeline.object-reuse": "true",
    "state.backend.type": "hashmap",
    "table.exec.mini-batch.enabled": "true",
    "table.exec.mini-batch.size": "50000",
    "table.exec.mini-batch.allow-latency": "1 s",
    "jobmanager.bind-host": LOOPBACK,
    "jobmanager.rpc.address": LOOPBACK,
    "rest.address": LOOPBACK,
    "rest.bind-address": LOOPBACK,
    "taskmanager.bind-host": LOOPBACK,
    "taskmanager.host": LOOPBACK,
}

# The column "at" of docs/nexmark.md is "ts" here, because Flink reserves the word.
COLUMNS = {
    "auction": "id BIGINT, item STRING, seller BIGINT, category INT, ts TIMESTAMP(3), expires TIMESTAMP(3)",
    "bid": "auction BIGINT, bidder BIGINT, price BIGINT, channel STRING, url STRING, extra STRING, ts TIMESTAMP(3)",
}

# The casts make the times ordinary columns, which the result of a regular join may hold.
JOINED = """
    (SELECT id, item, seller, category, CAST(ts AS TIMESTAMP(3)) AS opened, expires FROM auction) a
    JOIN (SELECT auction, bidder, price, CAST(ts AS TIMESTAMP(3)) AS placed FROM bid) b ON auction = id"""
IN_TIME = f"{JOINED} AND placed BETWEEN opened AND expires"


def by_band(aggregate: str) -> str:
    """The aggregate over all bids, and over the low, middle and high ones."""
    return f"""{aggregate},
        {aggregate} FILTER (WHERE price < 10000),
        {aggregate} FILTER (WHERE price >= 10000 AND price < 1000000),
        {aggregate} FILTER (WHERE price >= 1000000)"""


def ranked(rows: str, window: str, places: int = 1) -> str:
    """The first rows of each partition, in the form that Flink plans as a top-N."""
    return f"""
        SELECT * FROM (SELECT *, ROW_NUMBER() OVER ({window}) AS place FROM ({rows}))
        WHERE place <= {places}"""


BIDS = by_band("COUNT(*)")
DISTINCTS = f"{by_band('COUNT(DISTINCT bidder)')}, {by_band('COUNT(DISTINCT auction)')}"
QUERIES = {
    "q0": "SELECT auction, bidder, price, ts, extra FROM bid",
    "q2": "SELECT auction, price FROM bid WHERE auction % 123 = 0",
    "q4": f"""
        SELECT category, AVG(winning)
        FROM (SELECT category, MAX(price) AS winning FROM {IN_TIME} GROUP BY id, category)
        GROUP BY category""",
    "q5": ranked(
        """SELECT window_start, window_end, auction, COUNT(*) AS bids
           FROM TABLE(HOP(TABLE bid, DESCRIPTOR(ts), INTERVAL '2' SECOND, INTERVAL '10' SECOND))
           GROUP BY window_start, window_end, auction""",
        "PARTITION BY window_start, window_end ORDER BY bids DESC",
    ),
    "q7": ranked(
        """SELECT window_start, window_end, auction, bidder, price
           FROM TABLE(TUMBLE(TABLE bid, DESCRIPTOR(ts), INTERVAL '10' SECOND))""",
        "PARTITION BY window_start, window_end ORDER BY price DESC",
    ),
    "q9": ranked(
        f"SELECT id, item, bidder, price, placed FROM {IN_TIME}",
        "PARTITION BY id ORDER BY price DESC, placed",
    ),
    "q11": """
        SELECT bidder, COUNT(*), SESSION_START(ts, INTERVAL '10' SECOND)
        FROM bid GROUP BY bidder, SESSION(ts, INTERVAL '10' SECOND)""",
    "q15": f"SELECT CAST(ts AS DATE), {BIDS}, {DISTINCTS} FROM bid GROUP BY CAST(ts AS DATE)",
    "q16": f"""
        SELECT channel, CAST(ts AS DATE), MAX(DATE_FORMAT(ts, 'HH:mm')), {BIDS}, {DISTINCTS}
        FROM bid GROUP BY channel, CAST(ts AS DATE)""",
    "q17": f"""
        SELECT auction, CAST(ts AS DATE), {BIDS}, MIN(price), MAX(price), AVG(price), SUM(price)
        FROM bid GROUP BY auction, CAST(ts AS DATE)""",
    "q18": ranked("SELECT * FROM bid", "PARTITION BY bidder, auction ORDER BY ts DESC"),
    "q19": ranked("SELECT auction, bidder, price FROM bid", "PARTITION BY auction ORDER BY price DESC", 10),
    "q20": f"SELECT auction, bidder, price, placed, item, seller, expires FROM {JOINED} WHERE category = 10",
}


def start(directory: Path) -> TableEnvironment:
    """Starts the JVM, with its logs and temporary files in the directory, and declares the tables."""
    os.environ["JVM_ARGS"] = f"-Xmx10g -XX:+UseParallelGC -Djava.io.tmpdir={directory}"
    os.environ["FLINK_LOG_DIR"] = str(directory)
    os.environ["SUBMIT_ARGS"] = "local"
    os.environ["TZ"] = "UTC"
    # Otherwise PyFlink serves Python functions, of which there are none here, on every interface.
    os.environ["_python_worker_execution_mode"] = "process"

    configuration = Configuration()
    for name, value in SETTINGS.items():
        configuration.set_string(name, value)
    flink = TableEnvironment.create(
        EnvironmentSettings.new_instance().in_streaming_mode().with_configuration(configuration).build()
    )
    for table, columns in COLUMNS.items():
        flink.execute_sql(f"""
            CREATE TABLE {table} ({columns}, WATERMARK FOR ts AS ts - INTERVAL '4' SECOND)
            WITH ('connector' = 'filesystem', 'format' = 'csv', 'path' = '{directory}/{table}.csv')""")
    return flink


def process_cpu_s(pid: int) -> float:
    """User and system time, of all the threads that the process has had."""
    after_name = Path(f"/proc/{pid}/stat").read_bytes().rpartition(b")")[2]
    return sum(map(int, after_name.split()[11:13])) / os.sysconf("SC_CLK_TCK")


def run(flink: TableEnvironment, query: str) -> float:
    """Runs the query to the end of its files, and returns the CPU seconds that the JVM took."""
    jvm = get_gateway().jvm.java.lang.ProcessHandle.current().pid()
    result = flink.sql_query(query)
    discard = TableDescriptor.for_connector("blackhole").build()
    before_s = process_cpu_s(jvm)
    result.execute_insert(discard).wait()
    return process_cpu_s(jvm) - before_s


def main() -> None:
    flink = start(Path(sys.argv[1]))
    print("answer:", flink_version, flush=True)
    for line in sys.stdin:
        query = QUERIES[line.strip()]
        run(flink, query)  # warms the JIT compiler
        print("answer:", run(flink, query), flush=True)


if __name__ == "__main__":
    main()
