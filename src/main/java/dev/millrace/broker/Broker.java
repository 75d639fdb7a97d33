package dev.millrace.broker;

import dev.millrace.bus.Address;
import dev.millrace.bus.Courier;
import dev.millrace.bus.Loop;
import dev.millrace.bus.Loops;
import dev.millrace.config.Config;
import dev.millrace.config.Settings;
import dev.millrace.metadata.ControllerClient;
import dev.millrace.metadata.MetadataView;
import dev.millrace.partition.Owners;
import dev.millrace.security.Authorizer;
import dev.millrace.security.Passwords;
import dev.millrace.security.Tokens;
import io.vertx.core.Context;
import io.vertx.core.Future;

/**
 * One front-end verticle's way to everything below it. Use it on that verticle's loop only. A
 * method that returns a future never throws; the future fails with a {@code Refusal}.
 */
public final class Broker {
  /** What a front end is given. Its {@code owners} decide whether it reaches other nodes. */
  public record Shared(
      Config config,
      MetadataView view,
      Owners owners,
      Loops loops,
      Quotas quotas,
      Authorizer authorizer,
      Passwords passwords,
      Tokens tokens) {
    public Shared(Config config, MetadataView view, Owners owners, Loops loops) {
      this(
          config,
          view,
          owners,
          loops,
          new Quotas(config),
          new Authorizer(config, view),
          new Passwords(config, view),
          new Tokens(config));
    }

    /** For clients that do not find leaders themselves. */
    public Shared acrossNodes() {
      return new Shared(
          config, view, owners.acrossNodes(view), loops, quotas, authorizer, passwords, tokens);
    }
  }

  private final Loop loop;
  private final Courier courier;
  private final Topics topics;
  private final Reads reads;
  private final Publisher publisher;
  private final ProducerIds producerIds;
  private final Groups groups;
  private final Transactions transactions;
  private final Nodes nodes;
  private final Pipes pipes;
  private final Owners owners;
  private final Authorizer authorizer;
  private final Quotas quotas;
  private final Accounts accounts;
  private final Logins logins;

  /** {@code name} is the verticle's, and unique on its node. */
  public Broker(Context context, String name, Shared shared) {
    MetadataView view = shared.view();
    loop = shared.loops().on(context);
    owners = shared.owners();
    authorizer = shared.authorizer();
    quotas = shared.quotas();
    courier = new Courier(loop, new Address(shared.config().get(Settings.NODE), name));
    view.watch(loop, () -> courier.giveUpOn(node -> !view.current().isUp(node)));
    var controller = new ControllerClient(loop, courier, view);
    topics =
        new Topics(
            controller, view, authorizer, loop, shared.config().get(Settings.TOPICS_AUTO_CREATE));
    pipes = new Pipes(courier, controller, authorizer);
    reads = new Reads(loop, courier, owners, authorizer);
    publisher = new Publisher(loop, courier, owners, topics);
    producerIds = new ProducerIds(controller, authorizer);
    groups = new Groups(loop, courier, view, authorizer);
    logins = new Logins(loop, controller, shared);
    accounts = new Accounts(controller, view, authorizer, shared.passwords());
    transactions = new Transactions(this, courier, view, controller, owners, authorizer);
    nodes = new Nodes(controller, view, authorizer);
  }

  public Future<Void> open() {
    return courier.open();
  }

  public int node() {
    return courier.address().node();
  }

  public Loop loop() {
    return loop;
  }

  /** Every call here asks it already. Front ends use it to tell callers what they may do. */
  public Authorizer authorizer() {
    return authorizer;
  }

  public Logins logins() {
    return logins;
  }

  public Accounts accounts() {
    return accounts;
  }

  /** Front ends charge these, since only they can make a client wait. */
  public Quotas quotas() {
    return quotas;
  }

  public Topics topics() {
    return topics;
  }

  public Groups groups() {
    return groups;
  }

  public Transactions transactions() {
    return transactions;
  }

  public Nodes nodes() {
    return nodes;
  }

  public Pipes pipes() {
    return pipes;
  }

  public Reads reads() {
    return reads;
  }

  /** For clients that send ready-made batches: one for each connection. */
  public BatchWriter newBatchWriter() {
    return new BatchWriter(loop, courier, owners, transactions, authorizer);
  }

  /** For clients that send single records. */
  public Publisher publisher() {
    return publisher;
  }

  public ProducerIds producerIds() {
    return producerIds;
  }
}
