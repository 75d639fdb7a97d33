package dev.millrace.web.socket;

import dev.millrace.broker.WebJoin;
import dev.millrace.filter.Filter;
import dev.millrace.metadata.Topic;
import dev.millrace.metadata.access.Operation;
import dev.millrace.model.ErrorCode;
import dev.millrace.model.Principal;
import dev.millrace.model.Refusal;
import dev.millrace.security.Resource;
import dev.millrace.stream.Look;
import dev.millrace.stream.Rendering;
import dev.millrace.stream.Sink;
import dev.millrace.stream.Subscription;
import dev.millrace.stream.Subscription.Reach;
import dev.millrace.stream.View;
import dev.millrace.web.common.Backend;
import dev.millrace.web.common.Problem;
import io.vertx.core.Future;
import java.util.Map;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/** One subscription of one socket: it turns what the subscription brings into messages. */
final class Subscriber implements Sink {
  private final Backend backend;
  private final Principal who;
  private final Topic topic;
  private final View view;
  private final @Nullable String group;
  private final Answers answers;
  private final Runnable onOver;
  private final Subscription subscription;
  private @Nullable Member member;
  private boolean isOver;

  Subscriber(
      Backend backend,
      Principal who,
      Topic topic,
      View view,
      Command.Subscribe request,
      Answers answers,
      Runnable onOver) {
    this.backend = backend;
    this.who = who;
    this.topic = topic;
    this.view = view;
    group = request.group();
    this.answers = answers;
    this.onOver = onOver;
    Reach reach = request.group() == null ? Reach.WHOLE_TOPIC : Reach.GIVEN_PARTITIONS;
    subscription = backend.streams().open(who, topic, view, reach, request.credit(), this);
  }

  /** Succeeds once the client has been answered, whatever the answer. */
  Future<Void> begin(Command.Subscribe request, String clientHost) {
    Filter filter = view.filter();
    return backend
        .streams()
        .look(who, topic, request.from())
        .compose(
            look -> {
              if (isOver) {
                return Future.<Void>succeededFuture();
              }
              if (group == null) {
                confirm(look);
                subscription.read(look.start());
                return Future.succeededFuture();
              }
              member =
                  new Member(
                      backend, who, topic.id(), look.origins(), subscription, answers, this::ended);
              String source = filter == null ? null : filter.source();
              var join = new WebJoin(group, topic.id(), request.name(), source, clientHost);
              return member.join(join, () -> confirm(look));
            })
        .onFailure(this::ended)
        .otherwiseEmpty();
  }

  /** A subscription outlives its token only if the next one would have given the same. */
  void endUnlessAlike(Principal renewed) {
    boolean isAlike =
        Objects.equals(who.filterOn(topic.name()), renewed.filterOn(topic.name()))
            && backend
                .broker()
                .authorizer()
                .may(renewed, Operation.READ, Resource.topic(topic.name()))
            && (group == null
                || backend
                    .broker()
                    .authorizer()
                    .may(renewed, Operation.READ, Resource.group(group)));
    if (!isAlike) {
      ended(
          new Refusal(
              ErrorCode.TOPIC_AUTHORIZATION_FAILED,
              "The new token gives other rights to this subscription"));
    }
  }

  boolean isInGroup() {
    return member != null;
  }

  Member member() {
    if (member == null) {
      throw Problem.badRequest("Only a subscription with a group can commit or release");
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
    isOver = true;
    subscription.close();
    if (member != null) {
      member.leave();
    }
    onOver.run();
  }

  @Override
  public int room() {
    return answers.connection().hasRoom() ? Integer.MAX_VALUE : 0;
  }

  @Override
  public void records(int partition, Rendering rendering, int first, int count, long next) {
    String id = Objects.requireNonNull(answers.id());
    answers
        .connection()
        .sendRecords(new RecordsMessage(id, partition, next, rendering, first, count));
  }

  @Override
  public void progress(int partition, long next) {
    answers.send(
        "records",
        json ->
            json.field("partition", partition)
                .field("next", next)
                .name("records")
                .beginArray()
                .endArray());
  }

  @Override
  public void gap(int partition, long from, long to) {
    answers.send(
        "gap", json -> json.field("partition", partition).field("from", from).field("to", to));
  }

  @Override
  public void ended(Throwable why) {
    if (!isOver) {
      close();
      answers.error(why, true);
    }
  }

  private void confirm(Look look) {
    answers.send(
        "subscribed",
        json -> {
          json.field("topicId", topic.id().toString());
          if (group == null) {
            look.writeOffsets(json);
          } else {
            json.offsets("offsets", Map.of());
          }
          look.writeEnds(json);
        });
  }
}
