package dev.millrace.web.rest;

import dev.millrace.broker.Broker;
import dev.millrace.bus.Address;
import dev.millrace.bus.Request;
import dev.millrace.model.Principal;
import dev.millrace.model.WireId;
import dev.millrace.stream.seek.PageTokens;
import dev.millrace.stream.seek.PageTokens.Cursor;
import dev.millrace.stream.seek.PageTokens.Taken;
import dev.millrace.stream.seek.ViewToken;
import dev.millrace.web.common.WebBackend;
import dev.millrace.web.common.WebError;
import io.vertx.core.Future;
import io.vertx.core.Promise;
import java.util.List;
import java.util.function.Predicate;

/**
 * Keeps a topic's {@link PageTokens} on one node, since a load balancer may send each page's
 * request to another. Use on the broker's loop only.
 */
final class PageTokenRouter {
  /** Most clients send the token back, and a slow node must not hold up their first page. */
  private static final long MAX_OPTIONAL_MS = 500;

  @WireId(600)
  record RememberPageToken(Cursor cursor, String token, boolean isLastPage)
      implements Request<Void> {}

  @WireId(601)
  record TakePageToken(Cursor cursor) implements Request<Taken> {}

  @WireId(602)
  record ForgetPageToken(Cursor cursor) implements Request<Void> {}

  private final Broker broker;

  PageTokenRouter(WebBackend backend) {
    broker = backend.broker();
    PageTokens tokens = backend.subscriptions().pageTokens();
    broker
        .rpc()
        .onTold(
            RememberPageToken.class,
            told -> tokens.remember(told.cursor, ViewToken.parse(told.token), told.isLastPage));
    broker.rpc().onTold(ForgetPageToken.class, told -> tokens.forget(told.cursor));
    broker
        .rpc()
        .serve(TakePageToken.class, asked -> Future.succeededFuture(tokens.take(asked.cursor)));
  }

  /** Never fails: a token that is lost leads to a reset at worst. */
  Future<Void> remember(Cursor cursor, ViewToken token, boolean isLastPage) {
    return soon(call(cursor, new RememberPageToken(cursor, token.toString(), isLastPage)))
        .otherwiseEmpty();
  }

  /**
   * The token to go on with: the remembered one, one that claims nothing, or else {@link
   * ViewToken#LOST}.
   *
   * @param prefersRemembered if not, the remembered token only serves to avoid a reset
   */
  Future<ViewToken> take(Cursor cursor, boolean prefersRemembered, Predicate<ViewToken> isUsable) {
    boolean needsToken = !isUsable.test(ViewToken.UNKNOWN);
    ViewToken otherwise = needsToken ? ViewToken.LOST : ViewToken.UNKNOWN;
    Future<Taken> answer = call(cursor, new TakePageToken(cursor));
    return (needsToken ? answer : soon(answer))
        .compose(
            taken -> {
              if (taken.isOfOtherAddress() && needsToken) {
                // A reset would bring the client back to the same place, without end.
                throw WebError.badRequest(
                    "The last page went to another address, so send its view with the offsets");
              }
              if (taken.token() == null) {
                return Future.succeededFuture(otherwise);
              }
              ViewToken token = ViewToken.parse(taken.token());
              return isUsable.test(token)
                  ? Future.succeededFuture(prefersRemembered || needsToken ? token : otherwise)
                  : call(cursor, new ForgetPageToken(cursor)).map(otherwise);
            })
        .recover(
            failure ->
                needsToken ? Future.failedFuture(failure) : Future.succeededFuture(otherwise));
  }

  private <R> Future<R> soon(Future<R> answer) {
    Promise<R> first = Promise.promise();
    long timer = broker.loop().after(MAX_OPTIONAL_MS, () -> first.tryFail("The node is slow"));
    answer.onComplete(first::tryComplete, first::tryFail);
    return first.future().andThen(unused -> broker.loop().cancel(timer));
  }

  private <R> Future<R> call(Cursor cursor, Request<R> request) {
    List<Integer> nodes = broker.topics().metadata(Principal.NODE).upNodes();
    int home =
        nodes.isEmpty()
            ? broker.node()
            : nodes.get(Math.floorMod(cursor.topicId().hashCode(), nodes.size()));
    return broker.rpc().call(new Address(home, WebBackend.verticleName(0)), request);
  }
}
