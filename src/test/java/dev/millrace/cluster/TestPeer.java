package dev.millrace.cluster;

import dev.millrace.config.Config;
import dev.millrace.config.HostPort;
import dev.millrace.disk.Disk;
import dev.millrace.disk.RealDisk;
import dev.millrace.metadata.LocalHeartbeat;
import dev.millrace.metadata.MetadataView;
import dev.millrace.metadata.NodeInfo;
import dev.millrace.metadata.progress.NodeProgress;
import dev.millrace.testing.Ports;
import dev.millrace.tls.TlsContexts;
import io.netty.buffer.ByteBufUtil;
import io.vertx.core.Context;
import io.vertx.core.Vertx;
import io.vertx.core.VertxOptions;
import java.io.IOException;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.OptionalInt;
import java.util.UUID;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.stream.Collectors;

/** One node's {@link Cluster}, on real files and sockets, without the broker above it. */
final class TestPeer {
  final int id;
  final BlockingQueue<byte[]> inbox = new LinkedBlockingQueue<>();
  Disk disk = new RealDisk();
  Path folder;
  UUID folderId = UUID.randomUUID();
  HostPort address = new HostPort("127.0.0.1", Ports.freeBlock(5));
  int protocolVersion = NodeInfo.PROTOCOL_VERSION;
  Map<String, String> settings = Map.of();
  TlsContexts tls;
  MetadataView view;
  LocalHeartbeat localHeartbeat;
  Cluster cluster;
  Vertx vertx;
  Context context;

  /** The thread that has read the latest message. */
  volatile Thread readingThread;

  /** Why the cluster stopped this node. */
  CompletableFuture<String> fatal;

  TestPeer(int id, Path folder) {
    this.id = id;
    this.folder = folder;
  }

  TestPeer start(List<TestPeer> listed) throws IOException {
    disk.createDirectories(folder);
    var progress = NodeProgress.open(disk, folder);
    ClusterFolder files =
        ClusterFolder.open(
            disk,
            folder,
            journal(),
            progress,
            listed.size() > 1,
            () -> folderId = UUID.randomUUID());
    String members =
        listed.stream().map(it -> it.id + "@" + it.address).collect(Collectors.joining(","));
    Map<String, String> all = new HashMap<>(settings);
    all.putAll(
        Map.of(
            "node",
            "" + id,
            "cluster.host",
            address.host(),
            "cluster.port",
            "" + address.port(),
            "cluster.members",
            members));
    var config = Config.of(all);
    tls = new TlsContexts(config);
    view = new MetadataView();
    var info =
        new NodeInfo(
            id, folderId, UUID.randomUUID(), null, address, Map.of(), null, 1, protocolVersion, 1);
    localHeartbeat = new LocalHeartbeat(info, null, progress, view);
    var reason = new CompletableFuture<String>();
    fatal = reason;
    cluster =
        Cluster.open(
            config,
            tls.forCluster(),
            files,
            localHeartbeat,
            view,
            why -> reason.complete(why.getMessage()));
    return this;
  }

  /** Also starts Vert.x, Hazelcast and both links. */
  void startLinks() {
    vertx = cluster.vertx(Vertx.builder(), new VertxOptions().setEventLoopPoolSize(2));
    context = vertx.getOrCreateContext();
    cluster.listen(
        vertx,
        envelope -> {
          readingThread = Thread.currentThread();
          inbox.add(ByteBufUtil.getBytes(envelope));
          envelope.release();
          return context;
        });
  }

  void stop() {
    if (cluster != null) {
      cluster.close();
      tls.close();
      cluster = null;
    }
    if (vertx != null) {
      vertx.close().await();
      vertx = null;
    }
  }

  void wipe() throws IOException {
    new RealDisk().deleteTree(folder);
    folderId = UUID.randomUUID();
  }

  Path journal() {
    return folder.resolve("metadata.journal");
  }

  NodeInfo info() {
    return localHeartbeat.current().node();
  }

  long version() {
    return view.current().version();
  }

  boolean isLeader() {
    return cluster != null && view.controller().equals(OptionalInt.of(id));
  }
}
