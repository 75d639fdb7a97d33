# Node 2 of three on one machine; docs/cluster.md says what to change for three machines.
node: 2
data-dir: ./data/node-2
tcp:
  port: 9093
http:
  port: 8081
cluster:
  # The first of five ports in a row.
  port: 9710
  members:
    - 1@127.0.0.1:9700
    - 2@127.0.0.1:9710
    - 3@127.0.0.1:9720
