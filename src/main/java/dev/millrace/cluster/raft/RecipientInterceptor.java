package dev.millrace.cluster.raft;

import org.apache.ratis.proto.RaftProtos.AppendEntriesRequestProto;
import org.apache.ratis.proto.RaftProtos.InstallSnapshotRequestProto;
import org.apache.ratis.proto.RaftProtos.RaftRpcRequestProto;
import org.apache.ratis.proto.RaftProtos.RequestVoteRequestProto;
import org.apache.ratis.proto.RaftProtos.StartLeaderElectionRequestProto;
import org.apache.ratis.protocol.RaftPeerId;
import org.apache.ratis.thirdparty.io.grpc.ForwardingServerCallListener.SimpleForwardingServerCallListener;
import org.apache.ratis.thirdparty.io.grpc.Metadata;
import org.apache.ratis.thirdparty.io.grpc.ServerCall;
import org.apache.ratis.thirdparty.io.grpc.ServerCallHandler;
import org.apache.ratis.thirdparty.io.grpc.ServerInterceptor;
import org.apache.ratis.thirdparty.io.grpc.Status;

/**
 * Passes only other voters' requests that are addressed to this voter. Ratis does not check, so a
 * node with a new folder would otherwise respond for the voter that it replaced, and be counted as
 * that voter.
 */
record RecipientInterceptor(RaftPeerId self) implements ServerInterceptor {
  @Override
  public <Q, R> ServerCall.Listener<Q> interceptCall(
      ServerCall<Q, R> call, Metadata headers, ServerCallHandler<Q, R> next) {
    return new SimpleForwardingServerCallListener<>(next.startCall(call, headers)) {
      private boolean isRefused;

      @Override
      public void onMessage(Q request) {
        if (!isRefused && !headerOf(request).getReplyId().equals(self.toByteString())) {
          isRefused = true;
          call.close(Status.UNAVAILABLE.withDescription("This is " + self), new Metadata());
        }
        if (!isRefused) {
          super.onMessage(request);
        }
      }

      @Override
      public void onHalfClose() {
        if (!isRefused) {
          super.onHalfClose();
        }
      }
    };
  }

  /** Ratis's client and admin requests name nobody here, and so are refused. */
  private static RaftRpcRequestProto headerOf(Object request) {
    if (request instanceof AppendEntriesRequestProto append) {
      return append.getServerRequest();
    } else if (request instanceof RequestVoteRequestProto vote) {
      return vote.getServerRequest();
    } else if (request instanceof InstallSnapshotRequestProto snapshot) {
      return snapshot.getServerRequest();
    } else if (request instanceof StartLeaderElectionRequestProto election) {
      return election.getServerRequest();
    }
    return RaftRpcRequestProto.getDefaultInstance();
  }
}
