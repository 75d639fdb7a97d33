package dev.millrace.cluster.raft;

import java.io.IOException;
import java.io.UncheckedIOException;
import org.apache.ratis.proto.RaftProtos.InstallSnapshotReplyProto;
import org.apache.ratis.proto.RaftProtos.RequestVoteReplyProto;
import org.apache.ratis.thirdparty.io.grpc.ForwardingServerCall.SimpleForwardingServerCall;
import org.apache.ratis.thirdparty.io.grpc.Metadata;
import org.apache.ratis.thirdparty.io.grpc.ServerCall;
import org.apache.ratis.thirdparty.io.grpc.ServerCallHandler;
import org.apache.ratis.thirdparty.io.grpc.ServerInterceptor;

/** Holds a vote, or the receipt for a snapshot, back until the files that record it are durable. */
record DurableReplyInterceptor(RaftFileSyncer syncer) implements ServerInterceptor {
  @Override
  public <Q, R> ServerCall.Listener<Q> interceptCall(
      ServerCall<Q, R> call, Metadata headers, ServerCallHandler<Q, R> next) {
    var durable =
        new SimpleForwardingServerCall<>(call) {
          @Override
          public void sendMessage(R reply) {
            if (reply instanceof RequestVoteReplyProto
                || reply instanceof InstallSnapshotReplyProto) {
              try {
                syncer.syncAllFolders();
              } catch (IOException e) {
                // Ratis fails the call.
                throw new UncheckedIOException(e);
              }
            }
            super.sendMessage(reply);
          }
        };
    return next.startCall(durable, headers);
  }
}
