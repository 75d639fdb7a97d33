# Node 3 of three on one machine; docs/cluster.md says what to change for three machines.
node: 3
data-dir: ./data/node-3
tcp:
  port: 9094
http:
  port: 8082
cluster:
  # The first of five ports in a row.
  port: 9720
  members:
    - 1@127.0.0.1:9700
    - 2@127.0.0.1:9710
    - 3@127.0.0.1:9720
