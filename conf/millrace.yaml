# Millrace's settings, at their defaults. Use with:  ./millrace serve --config conf/millrace.yaml
#
# Every setting is optional. MILLRACE_DATA_DIR and the like beat this file, and --set KEY=VALUE beats both.
# ${VAR} and ${VAR:-fallback} in a value are read from the environment. See docs/configuration.md.

# This node's number. It is kept in the data folder, and checked at each start.
node: 1

# Where the logs are kept. Made if missing, and locked while in use.
data-dir: data

# Where this node stands. A partition's replicas go to different racks if they can.
#rack: zone-a

# The address that listeners bind. 0.0.0.0 opens them to other machines, and needs auth.required.
host: 127.0.0.1

# Threads that serve connections and own partitions. The default is one a processor, and at most 8.
#event-loops: 4

log:
  # error, warn, info, debug or trace. The log goes to standard error.
  level: info

# Kafka's protocol.
tcp:
  # Overrides `host` for this listener.
  #host: 127.0.0.1
  # 0 takes any free port.
  port: 9092
  # What clients are told to connect to. Set it in a container or behind NAT.
  #advertised: broker.example.com:9092
  # More listeners, for clients that reach this node by another address.
  #listeners:
  #  internal:
  #    host: 0.0.0.0
  #    port: 19092
  #    advertised: millrace:19092
  # With tls.cert set, false leaves a listener unencrypted.
  #tls: false
  # A larger request closes its connection.
  max-request-bytes: 104857600
  # A connection that is silent for this long is closed.
  idle-timeout-ms: 600000

# WebSocket, server-sent events, REST, health and metrics.
http:
  # Overrides `host` for this listener.
  #host: 127.0.0.1
  port: 8080
  # With tls.cert set, false leaves this port unencrypted.
  #tls: false
  # The largest WebSocket message or request body that a client may send.
  max-request-bytes: 4194304
  # Other sites whose pages may connect, such as https://app.example.com.
  allowed-origins: []
  # Further names that a loopback listener accepts in the Host header, for a reverse proxy.
  allowed-hosts: []
  # Addresses or networks of the proxies whose X-Forwarded-For gives a client's address.
  trusted-proxies: []

# PEM files that turn on TLS for clients. They are read again when they change.
#tls:
#  cert: /etc/millrace/fullchain.pem
#  key: /etc/millrace/privkey.pem
#  # Certificates from these authorities log clients in.
#  client-ca: /etc/millrace/clients-ca.pem

# To the TCP and HTTP ports together. By default, what the heap and `ulimit -n` can afford.
#connections:
#  max: 100000
#  max-per-address: 10000

# What each user may send to and read from each node. 0 is no limit.
# A quota from `millrace quota set` overrides these.
quotas:
  write-bytes-per-second: 0
  read-bytes-per-second: 0
  # Other rates for some users, such as [loader=50000000, admin=0].
  write-by-user: []
  read-by-user: []

topics:
  # Create a topic when a producer first writes to it, or a Kafka client asks for it.
  auto-create: true
  # For a topic created without a number.
  partitions: 1
  # Topics, without the internal ones.
  max: 50000
  # Across all topics.
  max-partitions: 100000

audit:
  # Records logins, changes and refusals in the topic __millrace_audit, and in the log.
  enabled: true
  # How long the topic keeps an entry: 90 days.
  retention-ms: 7776000000
  # Also removes the oldest entries once the topic is larger than this. Unset, there is no limit.
  #retention-bytes: 10000000000
  # Repeated logins, refusals and failures come as one entry in this time. With 0, each is an entry.
  summary-ms: 60000

producers:
  # How long a partition remembers an idempotent producer that has stopped writing.
  expiry-ms: 86400000

storage:
  # Log files held open at once. Keep it well below `ulimit -n`, which counts connections too.
  max-open-files: 2048

views:
  # Disk for all of this node's key tables. They never take more than half of the room that the logs leave.
  #max-bytes: 10000000000
  # A key table that nobody has used for this long is removed.
  unused-ms: 604800000
  # How much of the replaced and deleted records one table keeps. By default 256 MiB, or half of a larger table.
  #history-bytes: 268435456
  # How long a table at least remembers what retention or compaction removes.
  history-ms: 300000

groups:
  # Hand a Kafka consumer's partitions on soon after its connections close, instead of waiting out its session.
  fast-takeover: true
  # How long offsets are kept once their group is empty, or no longer subscribes to their topic.
  offsets-retention-ms: 604800000
  # How long an empty classic group waits for further members after each one joins.
  initial-rebalance-delay-ms: 200
  # How long a consumer with group.protocol=consumer may be silent.
  session-timeout-ms: 45000
  # The shortest session.timeout.ms that a classic member may ask for.
  min-session-timeout-ms: 6000
  # The longest session.timeout.ms that a classic member may ask for.
  max-session-timeout-ms: 1800000
  # Members of one group, standbys included.
  max-members: 10000
  # Memory for all of this node's groups, members and offsets. By default, a quarter of the heap.
  #max-bytes: 268435456

transactions:
  # The longest transaction.timeout.ms that a producer may ask for.
  max-timeout-ms: 900000
  # How long a transactional id is remembered after its last transaction.
  id-expiry-ms: 604800000
  # Memory for the transactional ids that this node coordinates. By default, an eighth of the heap.
  #max-bytes: 134217728

schemas:
  # A registry that you have already, to use in place of the built-in one, and its login.
  #url: https://registry.example.com
  #user: millrace
  #password: change-this-password
  #password-file: /run/secrets/registry-password
  # Memory for the built-in registry's schemas, on the node that leads it. By default, an eighth of the heap.
  #max-bytes: 134217728

auth:
  # Everyone must authenticate, on every listener, and may do only what an ACL allows.
  required: false
  # Users who may do everything, or Group:NAME for a token's group.
  super-users: []
  # Gives the user "admin", who may do everything, this password. Or name a file that holds it.
  #admin-password: change-this-password
  #admin-password-file: /run/secrets/millrace-admin
  # Failed logins a minute from one address for one name. For all names it is ten times this.
  max-failed-logins: 20
  # How long a Kafka connection or a WebSocket may stay open without having authenticated.
  timeout-ms: 10000
  # How often Kafka clients must log in again on an open connection. 0 is never.
  reauthenticate-ms: 0
  # How long a login to the console lasts.
  session-ms: 43200000
  # Lets the node bind an address other than loopback while clients, or other nodes, need not authenticate.
  allow-anonymous-network: false
  # Web clients' tokens are signed with a shared secret, by an identity provider, or either.
  jwt:
    #secret: change-this-to-32-random-characters
    #secret-file: /run/secrets/millrace-jwt
    # The provider's public keys: a PEM or JWKS file, or a JWKS URL. They need the two below.
    #keys: /etc/millrace/provider.pem
    #keys-url: https://id.example.com/.well-known/jwks.json
    #issuer: https://id.example.com/
    #audience: millrace
    # Makes the provider's subject ann the user ann, and not provider:ann.
    subjects-are-users: false
    # The claims that hold the groups or roles which ACLs name, such as realm_access.roles.
    groups-claim: [groups]
  cert:
    # Makes a name from a client certificate's subject, as Kafka's ssl.principal.mapping.rules does.
    name-rules: DEFAULT
    # Makes that name ann the user ann, and not cert:ann.
    names-are-users: false
  # Logins to the console through an OpenID Connect provider. Register the console's address there as the redirect URI.
  oidc:
    #issuer: https://id.example.com/
    #client-id: millrace-console
    # Leave both out for a public client.
    #client-secret: change-this-to-the-providers
    #client-secret-file: /run/secrets/millrace-oidc
    # What to ask for besides openid. Some providers name a user's groups only for the scope groups.
    scopes: []
    # How long to wait for each of the provider's answers.
    timeout-ms: 10000

cluster:
  # Every node, this one too, as NODE@HOST:PORT with its cluster.port. Empty runs one node alone.
  members: []
  # The address that the cluster's ports bind, if not the one in host. Beyond loopback it needs secret or tls.
  #host: 127.0.0.1
  # The first of five ports in a row. A node that runs alone binds none of them.
  port: 9700
  # How fast a node sends, or receives, the old records of replicas that are moving. 0 is no limit.
  move-bytes-per-second: 16777216
  # Nodes prove this to each other, and encrypt their traffic. Make it with `openssl rand -hex 32`.
  #secret: change-this-to-32-random-characters
  #secret-file: /run/secrets/millrace-cluster
  # Certificates instead of the secret. Whoever has one from this authority is a node.
  #tls:
  #  ca: /etc/millrace/nodes-ca.pem
  #  cert: /etc/millrace/node.pem
  #  key: /etc/millrace/node-key.pem

# Pipes connect topics to tables, files and other applications. See docs/pipes.md.
#pipes:
#  strong:
#    from: { topic: quakes }
#    filter: value.mag >= 4.5
#    map-key: value.id
#    to: { topic: strong }
#  store:
#    from: { topic: strong }
#    to:
#      table: quakes
#      key: id
#      url: jdbc:postgresql://localhost/science
#      unknown-fields: refuse
#      rounding: refuse
#      time-unit: milliseconds
#  shop:
#    from: { tables: [orders, users], url: "jdbc:postgresql://localhost/shop", user: millrace, password-env: DB_PASSWORD }
#    to: { topic-prefix: shop. }
#  archive:
#    from: { topic: strong }
#    to: { folder: ./archive, gzip: true }

# What pipes that are made through the API, the command line or the console may reach.
api-pipes:
  # Folders that they may write in.
  folders: []
  # Databases and HTTP endpoints, as HOST or HOST:PORT.
  hosts: []
  # Variables that they may take a password or token from.
  secret-variables: []
  # Files, or folders of files, that they may take a password or token from.
  secret-files: []

jdbc:
  # A folder of jars with drivers for other databases than PostgreSQL.
  #drivers-dir: ./drivers
