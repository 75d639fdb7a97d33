package dev.millrace.broker;

import dev.millrace.bus.Address;
import dev.millrace.bus.Courier;
import dev.millrace.bus.Loop;
import dev.millrace.bus.WorkerPools;
import dev.millrace.config.Config;
import dev.millrace.config.Settings;
import dev.millrace.metadata.ControllerVerticle;
import dev.millrace.metadata.MetadataView;
import dev.millrace.partition.Owners;
import io.vertx.core.Context;
import io.vertx.core.Future;

/**
 * One front-end verticle's way to everything below it. Use it on that verticle's loop only. A
 * method that returns a future never throws; the future fails with a {@code Refusal}.
 */
public final class Broker {
  /** What all of a node's front ends are given. */
  public record Shared(Config config, MetadataView view, Owners owners, WorkerPools pools) {}

  private final Loop loop;
  private final Courier courier;
  private final Topics topics;
  private final Reads reads;
  private final Publisher publisher;
  private final ProducerIds producerIds;
  private final Groups groups;
  private final Owners owners;

  /** {@code name} is the verticle's, and unique on its node. */
  public Broker(Context context, String name, Shared shared) {
    int node = shared.config().get(Settings.NODE);
    Address controller = ControllerVerticle.addressOn(node);
    loop = new Loop(context, shared.pools());
    owners = shared.owners();
    courier = new Courier(loop, new Address(node, name));
    boolean autoCreate = shared.config().get(Settings.TOPICS_AUTO_CREATE);
    topics = new Topics(courier, controller, shared.view(), loop, autoCreate);
    reads = new Reads(loop, courier, owners);
    publisher = new Publisher(loop, courier, owners, topics);
    producerIds = new ProducerIds(courier, controller);
    groups = new Groups(loop, courier, shared.view());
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

  public Topics topics() {
    return topics;
  }

  public Groups groups() {
    return groups;
  }

  public Reads reads() {
    return reads;
  }

  /** For clients that send ready-made batches: one for each connection. */
  public BatchWriter newBatchWriter() {
    return new BatchWriter(loop, courier, owners);
  }

  /** For clients that send single records. */
  public Publisher publisher() {
    return publisher;
  }

  public ProducerIds producerIds() {
    return producerIds;
  }
}
