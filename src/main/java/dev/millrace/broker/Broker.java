package dev.millrace.broker;

import dev.millrace.audit.AuditTrail;
import dev.millrace.broker.admin.ClusterAdmin;
import dev.millrace.broker.admin.TopicManager;
import dev.millrace.broker.auth.SecurityAdmin;
import dev.millrace.broker.auth.SessionStore;
import dev.millrace.broker.auth.TokenRevoker;
import dev.millrace.broker.auth.WebAuthenticator;
import dev.millrace.broker.fetch.PartitionReader;
import dev.millrace.broker.group.GroupCoordinatorClient;
import dev.millrace.broker.group.GroupMover;
import dev.millrace.broker.pipe.PipeClient;
import dev.millrace.broker.produce.BatchAppender;
import dev.millrace.broker.produce.RecordPublisher;
import dev.millrace.broker.produce.TransactionalProducer;
import dev.millrace.broker.quota.ClientQuotas;
import dev.millrace.broker.quota.QuotaAdmin;
import dev.millrace.broker.report.GroupReporter;
import dev.millrace.broker.rpc.Retries;
import dev.millrace.broker.schema.RegistryClient;
import dev.millrace.broker.schema.Schemas;
import dev.millrace.broker.transaction.ProducerIdManager;
import dev.millrace.broker.transaction.TransactionCoordinatorClient;
import dev.millrace.broker.transaction.TransactionCoordinatorClient.Routing;
import dev.millrace.bus.Address;
import dev.millrace.bus.Loop;
import dev.millrace.bus.RpcEndpoint;
import dev.millrace.config.Settings;
import dev.millrace.metadata.MetadataView;
import dev.millrace.metadata.controller.ControllerClient;
import dev.millrace.model.Principal;
import dev.millrace.partition.api.PartitionOwners;
import dev.millrace.security.Authorizer;
import dev.millrace.security.CertificateAuthenticator;
import io.vertx.core.Future;

/**
 * The API that one front-end verticle calls for everything below it. Use it on that verticle's loop
 * only. A method that returns a future never throws; the future fails with a {@code
 * BrokerException}.
 */
public final class Broker {

  private final Loop loop;
  private final RpcEndpoint rpc;
  private final TopicManager topics;
  private final PartitionReader reads;
  private final RecordPublisher publisher;
  private final ProducerIdManager producerIds;
  private final GroupCoordinatorClient groups;
  private final GroupReporter groupReporter;
  private final GroupMover groupMover;
  private final TransactionCoordinatorClient transactions;
  private final ClusterAdmin nodes;
  private final PipeClient pipes;
  private final Schemas schemas;
  private final PartitionOwners owners;
  private final Authorizer authorizer;
  private final ClientQuotas quotas;
  private final QuotaAdmin quotaAdmin;
  private final SecurityAdmin securityAdmin;
  private final CertificateAuthenticator certificates;
  private final TokenRevoker tokenRevoker;
  private final WebAuthenticator webAuthenticator;

  /** {@code name} is the verticle's, and unique on its node. */
  public Broker(Loop loop, String name, NodeServices services) {
    MetadataView view = services.view();
    this.loop = loop;
    owners = services.owners();
    authorizer = services.authorizer();
    quotas = services.quotas();
    rpc = new RpcEndpoint(loop, new Address(services.config().get(Settings.NODE), name));
    view.watch(loop, () -> rpc.failCallsTo(node -> !view.current().isUp(node)));
    var controller = new ControllerClient(loop, rpc, view);
    topics =
        new TopicManager(
            controller, view, authorizer, loop, services.config().get(Settings.TOPICS_AUTO_CREATE));
    pipes = new PipeClient(rpc, controller, authorizer);
    reads = new PartitionReader(loop, rpc, owners, view, authorizer);
    schemas =
        new Schemas(
            loop, new RegistryClient(loop, rpc, view, controller), services.schemas(), authorizer);
    publisher = new RecordPublisher(loop, rpc, owners, topics, schemas);
    quotaAdmin = new QuotaAdmin(controller, view, authorizer);
    producerIds = new ProducerIdManager(controller, authorizer);
    groups = new GroupCoordinatorClient(loop, rpc, view, authorizer, services.pipeGroups());
    groupMover = new GroupMover(loop, groups, reads, services.pipeGroups());
    groupReporter = new GroupReporter(groups, topics, reads, view);
    var sessions =
        new SessionStore(loop, controller, view, services.passwords(), services.config());
    webAuthenticator =
        new WebAuthenticator(
            loop, controller, sessions, authorizer, services.passwords(), services.tokens());
    certificates = new CertificateAuthenticator(services.config(), authorizer);
    tokenRevoker = new TokenRevoker(loop, controller, authorizer, services.tokens(), sessions);
    securityAdmin = new SecurityAdmin(loop, controller, view, authorizer, services.passwords());
    transactions =
        new TransactionCoordinatorClient(rpc, view, controller, owners, producerIds, authorizer);
    nodes = new ClusterAdmin(controller, rpc, view, authorizer);
  }

  public Future<Void> open() {
    return rpc.open();
  }

  public int node() {
    return rpc.address().node();
  }

  /** For a front end's own requests between nodes. */
  public RpcEndpoint rpc() {
    return rpc;
  }

  public Loop loop() {
    return loop;
  }

  /**
   * Calls that need a permission consult the authorizer themselves. Front ends use it to tell
   * callers what they may do.
   */
  public Authorizer authorizer() {
    return authorizer;
  }

  /** Calls record their own changes and refusals. Front ends only report a missing login. */
  public AuditTrail audit() {
    return authorizer.audit();
  }

  public WebAuthenticator webAuthenticator() {
    return webAuthenticator;
  }

  public CertificateAuthenticator certificates() {
    return certificates;
  }

  public TokenRevoker tokenRevoker() {
    return tokenRevoker;
  }

  public SecurityAdmin securityAdmin() {
    return securityAdmin;
  }

  /** Front ends record usage against the quotas, since only a front end can throttle a client. */
  public ClientQuotas quotas() {
    return quotas;
  }

  public QuotaAdmin quotaAdmin() {
    return quotaAdmin;
  }

  public TopicManager topics() {
    return topics;
  }

  public GroupCoordinatorClient groups() {
    return groups;
  }

  public GroupReporter groupReporter() {
    return groupReporter;
  }

  public GroupMover groupMover() {
    return groupMover;
  }

  public TransactionCoordinatorClient transactions() {
    return transactions;
  }

  public ClusterAdmin nodes() {
    return nodes;
  }

  public PipeClient pipes() {
    return pipes;
  }

  public Schemas schemas() {
    return schemas;
  }

  public PartitionReader reads() {
    return reads;
  }

  /** For clients that send ready-made batches: one for each connection. */
  public BatchAppender newBatchProducer() {
    return new BatchAppender(loop, rpc, owners, transactions, authorizer, schemas.validator());
  }

  /** A producer in this process. It fences the id's last holder, and aborts its transaction. */
  public Future<TransactionalProducer> openTransactionalProducer(
      Principal principal, String transactionalId, int timeoutMs) {
    return Retries.retry(
            loop,
            () -> transactions.init(principal, Routing.CLUSTER, transactionalId, timeoutMs, null))
        .map(
            producer ->
                new TransactionalProducer(
                    loop,
                    newBatchProducer(),
                    transactions,
                    groups,
                    principal,
                    transactionalId,
                    producer));
  }

  /** For clients that send single records. */
  public RecordPublisher publisher() {
    return publisher;
  }

  public ProducerIdManager producerIds() {
    return producerIds;
  }
}
