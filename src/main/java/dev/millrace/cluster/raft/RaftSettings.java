package dev.millrace.cluster.raft;

import dev.millrace.tls.ClusterTls;
import java.net.InetSocketAddress;
import java.nio.file.Path;
import java.util.List;
import java.util.concurrent.TimeUnit;
import org.apache.ratis.conf.RaftProperties;
import org.apache.ratis.grpc.GrpcConfigKeys;
import org.apache.ratis.grpc.GrpcTlsConfig;
import org.apache.ratis.server.RaftServerConfigKeys;
import org.apache.ratis.server.RaftServerConfigKeys.LeaderElection;
import org.apache.ratis.server.RaftServerConfigKeys.Log;
import org.apache.ratis.server.RaftServerConfigKeys.Rpc;
import org.apache.ratis.server.RaftServerConfigKeys.Snapshot;
import org.apache.ratis.thirdparty.io.netty.handler.ssl.SslProvider;
import org.apache.ratis.util.SizeInBytes;
import org.apache.ratis.util.TimeDuration;

/**
 * Configures Ratis for a small log that must fail over in a second. Ratis fsyncs before it
 * responds.
 */
final class RaftSettings {
  static final SizeInBytes MAX_ENTRY = SizeInBytes.valueOf("8MB");

  /** Each change takes two indexes: the second tells the followers at once that it is committed. */
  static final int SNAPSHOT_EVERY_INDEXES = 1024;

  private static final SizeInBytes SEGMENT = SizeInBytes.valueOf("256KB");

  private RaftSettings() {}

  static RaftProperties of(InetSocketAddress bound, Path folder) {
    var settings = new RaftProperties();
    RaftServerConfigKeys.setStorageDir(settings, List.of(folder.toFile()));
    network(settings, bound);
    timing(settings);
    storage(settings);
    return settings;
  }

  static GrpcTlsConfig mutual(ClusterTls tls) {
    return GrpcTlsConfig.newBuilder()
        .setKeyManager(tls.keys())
        .setTrustManager(tls.trust())
        .setMutualTls(true)
        .setSslProvider(SslProvider.JDK)
        .build();
  }

  private static void network(RaftProperties settings, InetSocketAddress bound) {
    GrpcConfigKeys.Server.setHost(settings, bound.getAddress().getHostAddress());
    GrpcConfigKeys.Server.setPort(settings, bound.getPort());
    // The default backs off to 5 s, for which a node that has returned would hear nothing.
    settings.set(Log.Appender.RETRY_POLICY_KEY, "10ms,5, 200ms," + (Integer.MAX_VALUE - 10));
  }

  private static void timing(RaftProperties settings) {
    Rpc.setTimeoutMin(settings, ms(500));
    Rpc.setTimeoutMax(settings, ms(1000));
    // At a start there may be no leader to wait for. If there is one, the pre-vote protects it.
    Rpc.setFirstElectionTimeoutMin(settings, ms(150));
    Rpc.setFirstElectionTimeoutMax(settings, ms(400));
    RaftServerConfigKeys.setStagingTimeout(settings, ms(5000));
    // How long a leader that lost its majority stays out of elections, which it may have to win.
    LeaderElection.setLeaderStepDownWaitTime(settings, ms(1500));
    // By default a server that was frozen for a minute shuts itself down.
    RaftServerConfigKeys.setCloseThreshold(settings, TimeDuration.valueOf(365, TimeUnit.DAYS));
    RaftServerConfigKeys.RetryCache.setExpiryTime(settings, ms(5000));
  }

  private static void storage(RaftProperties settings) {
    Log.Appender.setBufferByteLimit(settings, MAX_ENTRY);
    Log.setWriteBufferSize(settings, SizeInBytes.valueOf(MAX_ENTRY.getSize() + Long.BYTES));
    Log.setSegmentSizeMax(settings, SEGMENT);
    Log.setPreallocatedSize(settings, SEGMENT);
    Log.setSegmentCacheNumMax(settings, 2);
    // With this on, a follower acknowledges a request without storing it if another with the same
    // first index is still being synced. And after one append has failed, all later ones do.
    Log.setAppendEntriesComposeEnabled(settings, false);
    Log.setPurgeGap(settings, 1);
    // Or else a node that is down would keep the others' logs growing.
    Log.setPurgeUptoSnapshotIndex(settings, true);
    Snapshot.setAutoTriggerEnabled(settings, true);
    Snapshot.setAutoTriggerThreshold(settings, SNAPSHOT_EVERY_INDEXES);
    Snapshot.setTriggerWhenStopEnabled(settings, false);
    Snapshot.setRetentionFileNum(settings, 1);
  }

  private static TimeDuration ms(long ms) {
    return TimeDuration.valueOf(ms, TimeUnit.MILLISECONDS);
  }
}
