package dev.millrace.broker;

import dev.millrace.bus.Address;
import dev.millrace.bus.Courier;
import dev.millrace.bus.Request;
import dev.millrace.model.ErrorCode;
import dev.millrace.model.Refusal;
import io.vertx.core.Future;

/** Asks partitions' leaders, whose metadata may be a moment behind this node's. */
final class Leaders {
  private Leaders() {}

  /**
   * Only this node's metadata may say that a topic is gone. If the other node is the one that is
   * ahead, a later try stays on this node, and is told so here.
   */
  static <R> Future<R> ask(Courier courier, Address owner, Request<R> request) {
    Future<R> answer = courier.ask(owner, request);
    if (owner.node() == courier.address().node()) {
      return answer;
    }
    return answer.recover(
        failure -> {
          ErrorCode code = Refusal.of(failure).code();
          boolean isUnknown =
              code == ErrorCode.UNKNOWN_TOPIC_ID || code == ErrorCode.UNKNOWN_TOPIC_OR_PARTITION;
          return Future.failedFuture(
              isUnknown
                  ? new Refusal(
                      ErrorCode.NOT_LEADER_OR_FOLLOWER,
                      "Node " + owner.node() + " does not know of the partition")
                  : failure);
        });
  }
}
