package dev.millrace.cluster.raft;

import static org.assertj.core.api.Assertions.assertThat;

import dev.millrace.disk.DiskFile;
import dev.millrace.disk.FakeDisk;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.file.Path;
import java.util.UUID;
import org.apache.ratis.proto.RaftProtos.RequestVoteReplyProto;
import org.apache.ratis.thirdparty.io.grpc.Metadata;
import org.apache.ratis.thirdparty.io.grpc.MethodDescriptor;
import org.apache.ratis.thirdparty.io.grpc.ServerCall;
import org.apache.ratis.thirdparty.io.grpc.Status;
import org.junit.jupiter.api.Test;

class RaftFileSyncerTest {
  private static final int CRASHES = 30;
  private static final byte[] CONTENTS = {1, 2, 3};

  private final FakeDisk disk = new FakeDisk(1);

  @Test
  void aVoteIsDurableWhenItIsSent() throws IOException {
    for (int i = 0; i < CRASHES; i++) {
      RaftFiles files = newFiles(i);
      var syncer = new RaftFileSyncer(files);
      syncer.beforeStart();
      Path vote = files.current().resolve("raft-meta");
      disk.replace(files.current().resolve("staged"), CONTENTS);
      disk.move(files.current().resolve("staged"), vote);

      new DurableReplyInterceptor(syncer)
          .interceptCall(
              new CallThatCutsThePower(),
              new Metadata(),
              (call, headers) -> {
                call.sendMessage(RequestVoteReplyProto.getDefaultInstance());
                return new ServerCall.Listener<>() {};
              });

      assertThat(disk.readAll(vote)).isEqualTo(CONTENTS);
    }
  }

  @Test
  void whatAKillLeftUnsyncedIsDurableBeforeRaftStarts() throws IOException {
    for (int i = 0; i < CRASHES; i++) {
      RaftFiles files = newFiles(i);
      Path segment = writeUnsynced(files.current(), "log_inprogress_0");
      Path snapshot = writeUnsynced(files.snapshots(), "snapshot.0_1");
      disk.kill();

      new RaftFileSyncer(files).beforeStart();
      disk.crash();

      assertThat(disk.readAll(segment)).isEqualTo(CONTENTS);
      assertThat(disk.readAll(snapshot)).isEqualTo(CONTENTS);
    }
  }

  private RaftFiles newFiles(int number) {
    return new RaftFiles(disk, Path.of("/raft-" + number), new UUID(0, 1));
  }

  private Path writeUnsynced(Path folder, String name) throws IOException {
    disk.createDirectoriesDurably(folder);
    try (DiskFile file = disk.open(folder.resolve(name))) {
      file.write(0, ByteBuffer.wrap(CONTENTS));
    }
    return folder.resolve(name);
  }

  private final class CallThatCutsThePower extends ServerCall<Object, Object> {
    @Override
    public void sendMessage(Object reply) {
      disk.crash();
    }

    @Override
    public void request(int messages) {}

    @Override
    public void sendHeaders(Metadata headers) {}

    @Override
    public void close(Status status, Metadata trailers) {}

    @Override
    public boolean isCancelled() {
      return false;
    }

    @Override
    public MethodDescriptor<Object, Object> getMethodDescriptor() {
      throw new UnsupportedOperationException();
    }
  }
}
