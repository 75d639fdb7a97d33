package dev.millrace.broker.rpc;

import dev.millrace.bus.Address;
import dev.millrace.bus.Request;
import dev.millrace.bus.RpcEndpoint;
import dev.millrace.model.BrokerException;
import dev.millrace.model.ErrorCode;
import io.vertx.core.Future;

/** Calls partition leaders, whose metadata may be a moment behind this node's. */
public final class LeaderRpc {
  private LeaderRpc() {}

  /**
   * Makes another node's "unknown topic" retriable: only this node's metadata may say that a topic
   * is gone. If the other node is the one that is ahead, a later retry stays on this node and gets
   * the error here.
   */
  public static <R> Future<R> call(RpcEndpoint rpc, Address owner, Request<R> request) {
    Future<R> response = rpc.call(owner, request);
    if (owner.node() == rpc.address().node()) {
      return response;
    }
    return response.recover(
        failure -> {
          ErrorCode code = BrokerException.of(failure).code();
          boolean isUnknown =
              code == ErrorCode.UNKNOWN_TOPIC_ID || code == ErrorCode.UNKNOWN_TOPIC_OR_PARTITION;
          return Future.failedFuture(
              isUnknown
                  ? new BrokerException(
                      ErrorCode.NOT_LEADER_OR_FOLLOWER,
                      "Node " + owner.node() + " does not know of the partition")
                  : failure);
        });
  }
}
