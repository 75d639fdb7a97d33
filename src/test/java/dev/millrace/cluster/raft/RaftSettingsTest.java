package dev.millrace.cluster.raft;

import static java.util.concurrent.TimeUnit.SECONDS;
import static org.assertj.core.api.Assertions.assertThat;

import dev.millrace.cluster.peer.Voter;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.nio.file.Path;
import java.util.UUID;
import java.util.concurrent.CompletableFuture;
import org.apache.ratis.proto.RaftProtos.AppendEntriesRequestProto;
import org.apache.ratis.proto.RaftProtos.LogEntryProto;
import org.apache.ratis.proto.RaftProtos.RaftGroupIdProto;
import org.apache.ratis.proto.RaftProtos.RaftRpcRequestProto;
import org.apache.ratis.proto.RaftProtos.StateMachineLogEntryProto;
import org.apache.ratis.protocol.RaftGroup;
import org.apache.ratis.protocol.RaftGroupId;
import org.apache.ratis.protocol.RaftPeer;
import org.apache.ratis.server.RaftServer;
import org.apache.ratis.statemachine.impl.BaseStateMachine;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** A real Ratis follower with our settings. The test plays its leader. */
class RaftSettingsTest {
  private static final long TERM = 5;

  private final RaftPeer leader = VoterNameResolver.peerOf(new Voter(1, UUID.randomUUID()));
  private final RaftPeer follower = VoterNameResolver.peerOf(new Voter(2, UUID.randomUUID()));
  private final RaftGroupId group = RaftGroupId.randomId();

  @TempDir Path folder;

  @Test
  void entriesThatAreSentAgainWithMoreDuringASlowSyncAreAllStored() throws Exception {
    var synced = new CompletableFuture<Void>();
    var slowDisk =
        new BaseStateMachine() {
          @Override
          public CompletableFuture<Void> flush(long index) {
            return synced;
          }
        };
    var anyPort = new InetSocketAddress(InetAddress.getLoopbackAddress(), 0);
    try (RaftServer server =
        RaftServer.newBuilder()
            .setServerId(follower.getId())
            .setGroup(RaftGroup.valueOf(group, leader, follower))
            .setStateMachine(slowDisk)
            .setProperties(RaftSettings.of(anyPort, folder))
            .build()) {
      server.start();

      var first = server.appendEntriesAsync(entriesUpTo(0));
      var again = server.appendEntriesAsync(entriesUpTo(2));
      synced.complete(null);

      assertThat(first.get(30, SECONDS).getMatchIndex()).isZero();
      assertThat(again.get(30, SECONDS).getMatchIndex()).isEqualTo(2);
      assertThat(server.getDivision(group).getRaftLog().getFlushIndex()).isEqualTo(2);
    }
  }

  private AppendEntriesRequestProto entriesUpTo(long last) {
    var request =
        AppendEntriesRequestProto.newBuilder()
            .setServerRequest(
                RaftRpcRequestProto.newBuilder()
                    .setRequestorId(leader.getId().toByteString())
                    .setReplyId(follower.getId().toByteString())
                    .setRaftGroupId(RaftGroupIdProto.newBuilder().setId(group.toByteString())))
            .setLeaderTerm(TERM)
            .setLeaderCommit(-1);
    for (long index = 0; index <= last; index++) {
      request.addEntries(
          LogEntryProto.newBuilder()
              .setTerm(TERM)
              .setIndex(index)
              .setStateMachineLogEntry(StateMachineLogEntryProto.getDefaultInstance()));
    }
    return request.build();
  }
}
