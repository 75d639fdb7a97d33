package dev.millrace.web.socket;

import dev.millrace.broker.group.WebJoinRequest;
import dev.millrace.filter.Filter;
import dev.millrace.json.JsonWriter;
import dev.millrace.metadata.Topic;
import dev.millrace.metadata.access.Operation;
import dev.millrace.model.BrokerException;
import dev.millrace.model.ErrorCode;
import dev.millrace.model.Principal;
import dev.millrace.security.Resource;
import dev.millrace.stream.Subscription;
import dev.millrace.stream.Subscription.Scope;
import dev.millrace.stream.SubscriptionSink;
import dev.millrace.stream.render.RenderedRecords;
import dev.millrace.stream.render.Selection;
import dev.millrace.stream.seek.SharedStartOffsets;
import dev.millrace.stream.seek.StartOffsets;
import dev.millrace.stream.seek.ViewToken;
import dev.millrace.web.common.WebBackend;
import dev.millrace.web.common.WebError;
import io.vertx.core.Future;
import java.util.Map;
import java.util.Objects;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** One subscription of one socket: turns its records, gaps and errors into messages. */
final class SocketSubscriber implements SubscriptionSink {
  private final WebBackend backend;
  private Principal principal;
  private final Topic topic;
  private final Selection selection;
  private final @Nullable String group;
  private final SocketResponder responder;
  private final Runnable onClosed;
  private final Subscription subscription;
  private @Nullable SocketGroupMember member;
  private boolean isClosed;

  SocketSubscriber(
      WebBackend backend,
      Principal principal,
      Topic topic,
      Selection selection,
      SocketCommand.Subscribe request,
      SocketResponder responder,
      Runnable onClosed) {
    this.backend = backend;
    this.principal = principal;
    this.topic = topic;
    this.selection = selection;
    group = request.group();
    this.responder = responder;
    this.onClosed = onClosed;
    Scope scope = request.group() == null ? Scope.WHOLE_TOPIC : Scope.ASSIGNED_PARTITIONS;
    subscription =
        backend.subscriptions().open(principal, topic, selection, scope, request.credit(), this);
  }

  /** Succeeds once the client has been sent a response, even an error. */
  Future<Void> begin(SocketCommand.Subscribe request, String clientHost) {
    Filter filter = selection.filter();
    return backend
        .subscriptions()
        .resolveShared(principal, topic, request.from())
        .compose(
            resolved -> {
              if (isClosed) {
                return Future.<Void>succeededFuture();
              }
              if (group == null) {
                confirm(resolved);
                subscription.assign(resolved.start().readBy(topic.id(), selection));
                return Future.succeededFuture();
              }
              member =
                  new SocketGroupMember(
                      backend,
                      principal,
                      topic.id(),
                      resolved.packed(),
                      resolved.start().view() == null
                          ? null
                          : backend.subscriptions().groupView(group, topic, selection),
                      subscription,
                      responder,
                      this::onEnded);
              String source = filter == null ? null : filter.source();
              var join =
                  new WebJoinRequest(
                      group,
                      topic.id(),
                      request.name(),
                      source,
                      clientHost,
                      request.rebalanceTimeoutMs());
              return member.join(join, () -> confirm(resolved));
            })
        .onFailure(this::onEnded)
        .otherwiseEmpty();
  }

  /**
   * A subscription outlives its token only if the new token gives it the same rights and filter.
   */
  void endUnlessSameRights(Principal renewed) {
    boolean hasSameRights =
        Objects.equals(principal.filterOn(topic.name()), renewed.filterOn(topic.name()))
            && backend
                .broker()
                .authorizer()
                .isAllowed(renewed, Operation.READ, Resource.topic(topic.name()))
            && (group == null
                || backend
                    .broker()
                    .authorizer()
                    .isAllowed(renewed, Operation.READ, Resource.group(group)));
    if (!hasSameRights) {
      onEnded(
          new BrokerException(
              ErrorCode.TOPIC_AUTHORIZATION_FAILED,
              "The new token gives other rights to this subscription"));
      return;
    }
    principal = renewed;
    subscription.renew(renewed);
    if (member != null) {
      member.renew(renewed);
    }
  }

  boolean isInGroup() {
    return member != null;
  }

  SocketGroupMember member() {
    if (member == null) {
      throw WebError.badRequest("Only a subscription with a group can commit or release");
    }
    return member;
  }

  void addCredit(long records) {
    subscription.addCredit(records);
  }

  void resume() {
    subscription.resume();
  }

  void close() {
    isClosed = true;
    subscription.close();
    if (member != null) {
      member.leave();
    }
    onClosed.run();
  }

  @Override
  public int room() {
    return responder.output().hasRoom() ? Integer.MAX_VALUE : 0;
  }

  @Override
  public void onRecords(int partition, RenderedRecords rendered, int first, int count, long next) {
    String id = Objects.requireNonNull(responder.id());
    responder.output().sendRecords(new RecordsMessage(id, partition, next, rendered, first, count));
  }

  @Override
  public void onProgress(int partition, long next) {
    sendWithoutRecords(partition, next, json -> {});
  }

  @Override
  public void onUnevaluated(int partition, long next, long total) {
    sendWithoutRecords(partition, next, json -> json.field("unevaluated", total));
  }

  @Override
  public void onViewToken(int partition, long next, ViewToken token) {
    if (member == null) {
      sendWithoutRecords(partition, next, json -> json.field("view", token.toString()));
    } else {
      member.onViewToken(partition, next, token);
      onProgress(partition, next);
    }
  }

  @Override
  public void onReset(StartOffsets start) {
    if (member == null) {
      responder.reset(start.offsets().keySet(), start, start.view());
    } else {
      member.onLost(start.offsets());
    }
  }

  @Override
  public void onSplitKeys() {
    member().onSplitKeys();
  }

  @Override
  public void onGap(int partition, long from, long to) {
    responder.send(
        "gap", json -> json.field("partition", partition).field("from", from).field("to", to));
  }

  @Override
  public void onEnded(Throwable cause) {
    if (!isClosed) {
      close();
      responder.error(cause, true);
    }
  }

  private void sendWithoutRecords(int partition, long next, Consumer<JsonWriter> writeNews) {
    responder.send(
        "records",
        json ->
            writeNews.accept(
                json.field("partition", partition)
                    .field("next", next)
                    .name("records")
                    .beginArray()
                    .endArray()));
  }

  private void confirm(SharedStartOffsets resolved) {
    responder.send(
        "subscribed",
        json -> {
          json.field("topicId", topic.id().toString());
          String tokenFilter = principal.filterOn(topic.name());
          if (tokenFilter != null) {
            json.field("tokenFilter", tokenFilter);
          }
          if (group == null) {
            resolved.writeOffsets(json);
            ViewToken token = resolved.start().readBy(topic.id(), selection).view();
            if (token != null) {
              json.field("view", token.toString());
            }
          } else {
            json.offsets("offsets", Map.of());
          }
          resolved.writeEnds(json);
        });
  }
}
