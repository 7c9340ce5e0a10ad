-- Run on the coordinator for each node.  Takes :host, :port, :nodes and, from 0, :number.

\set server node :number
\set requests :server _requests
\set traffic :server _traffic
\set stats :server _stats

CREATE SERVER :"server" FOREIGN DATA WRAPPER postgres_fdw
  OPTIONS (host :'host', port :'port', dbname 'postgres', connect_timeout '5',
           batch_size '1000', async_capable 'true', parallel_commit 'true');
CREATE USER MAPPING FOR CURRENT_USER SERVER :"server";

CREATE FOREIGN TABLE :"requests" PARTITION OF requests
  FOR VALUES WITH (MODULUS :nodes, REMAINDER :number)
  SERVER :"server" OPTIONS (table_name 'requests');
CREATE FOREIGN TABLE :"traffic" () INHERITS (node_traffic)
  SERVER :"server" OPTIONS (table_name 'traffic');
CREATE FOREIGN TABLE :"stats" () INHERITS (node_stats)
  SERVER :"server" OPTIONS (table_name 'stream_stats');
