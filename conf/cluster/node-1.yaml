# Node 1 of three on one machine; docs/cluster.md says what to change for three machines.
node: 1
data-dir: ./data/node-1
tcp:
  port: 9092
http:
  port: 8080
cluster:
  # The first of five ports in a row.
  port: 9700
  members:
    - 1@127.0.0.1:9700
    - 2@127.0.0.1:9710
    - 3@127.0.0.1:9720
