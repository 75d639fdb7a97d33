package dev.millrace.bus;

import static org.assertj.core.api.Assertions.assertThat;

import dev.millrace.model.BrokerException;
import dev.millrace.model.ErrorCode;
import dev.millrace.model.WireId;
import io.netty.buffer.Unpooled;
import io.vertx.core.Context;
import io.vertx.core.Future;
import io.vertx.core.Promise;
import io.vertx.core.Vertx;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.Supplier;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

/** Two nodes' endpoints, where the caller's idea of some requests differs from the server's. */
class RpcEndpointTest {
  @WireId(9000)
  record Twice(int number) implements Request<Integer> {}

  @WireId(9000)
  record RenamedTwice(int operand) implements Request<Integer> {}

  @WireId(9000)
  record TwiceOfNothing() implements Request<Integer> {}

  @WireId(9000)
  record TwiceAsList(int number) implements Request<List<Integer>> {}

  @WireId(9001)
  record Unknown() implements Request<Integer> {}

  @WireId(9002)
  record Note(String text) implements Request<Void> {}

  private static final Address SERVER = new Address(2, "server");

  private final Vertx callerVertx = Vertx.vertx();
  private final Vertx serverVertx = Vertx.vertx();
  private final Context callerContext = callerVertx.getOrCreateContext();
  private final WorkerPools pools = WorkerPools.create();
  private final AtomicInteger envelopesSent = new AtomicInteger();
  private final AtomicInteger envelopesReturned = new AtomicInteger();
  private final CompletableFuture<Note> told = new CompletableFuture<>();
  private RpcEndpoint caller;

  @BeforeEach
  void connect() throws TimeoutException {
    var callerRouter = new MessageRouter(callerVertx, 1, false);
    var serverRouter = new MessageRouter(serverVertx, 2, false);
    callerRouter.connect(
        Transport.BUS,
        (from, to, envelope) -> {
          envelopesSent.incrementAndGet();
          serverRouter.deliver(Unpooled.wrappedBuffer(envelope.toByteArray()));
        });
    serverRouter.connect(
        Transport.BUS,
        (from, to, envelope) -> {
          envelopesReturned.incrementAndGet();
          callerRouter.deliver(Unpooled.wrappedBuffer(envelope.toByteArray()));
        });

    Context serverContext = serverVertx.getOrCreateContext();
    var server = new RpcEndpoint(new VertxLoop(serverContext, pools, serverRouter), SERVER);
    server.serve(Twice.class, request -> Future.succeededFuture(2 * request.number()));
    server.onTold(Note.class, told::complete);
    on(serverContext, server::open);
    caller =
        new RpcEndpoint(
            new VertxLoop(callerContext, pools, callerRouter), new Address(1, "caller"));
    on(callerContext, caller::open);
  }

  @AfterEach
  void close() {
    callerVertx.close().await();
    serverVertx.close().await();
    pools.close();
  }

  @Test
  void aRequestIsKnownByItsIdAlone() throws TimeoutException {
    assertThat(on(callerContext, () -> caller.call(SERVER, new RenamedTwice(4)))).isEqualTo(8);
  }

  @Test
  void aOneWayRequestGetsNoResponse() throws Exception {
    callerContext.runOnContext(unused -> caller.tell(SERVER, new Note("hello")));
    assertThat(told.get(30, TimeUnit.SECONDS)).isEqualTo(new Note("hello"));
    assertThat(on(callerContext, () -> caller.call(SERVER, new Twice(4)))).isEqualTo(8);
    assertThat(envelopesReturned).hasValue(1);
  }

  @Test
  void anUnknownRequestFailsAlone() throws TimeoutException {
    BrokerException error = errorBetweenTwoGoodCalls(new Unknown());

    assertThat(error.code()).isEqualTo(ErrorCode.UNSUPPORTED_VERSION);
    assertThat(error).hasMessageContaining("does not serve request 9001");
  }

  @Test
  void aRequestThatLacksAComponentFailsAlone() throws TimeoutException {
    BrokerException error = errorBetweenTwoGoodCalls(new TwiceOfNothing());

    assertThat(error.code()).isEqualTo(ErrorCode.INVALID_REQUEST);
    assertThat(error).hasMessageContainingAll("Request 9000 cannot be read", "number");
  }

  @Test
  void aResponseOfAnotherTypeFailsAlone() throws TimeoutException {
    BrokerException error = errorBetweenTwoGoodCalls(new TwiceAsList(1));

    assertThat(error.code()).isEqualTo(ErrorCode.UNKNOWN_SERVER_ERROR);
    assertThat(error).hasMessageContaining("The response to request 9000 cannot be read");
  }

  private BrokerException errorBetweenTwoGoodCalls(Request<?> bad) throws TimeoutException {
    List<Object> outcomes =
        on(
            callerContext,
            () ->
                Future.all(outcomeOf(new Twice(1)), outcomeOf(bad), outcomeOf(new Twice(3)))
                    .map(all -> all.list()));

    assertThat(envelopesSent).hasValue(1);
    assertThat(List.of(outcomes.get(0), outcomes.get(2))).containsExactly(2, 6);
    return (BrokerException) outcomes.get(1);
  }

  private Future<Object> outcomeOf(Request<?> request) {
    return caller.call(SERVER, request).<Object>map(value -> value).otherwise(failure -> failure);
  }

  private static <T> T on(Context context, Supplier<Future<T>> action) throws TimeoutException {
    Promise<T> done = Promise.promise();
    context.runOnContext(unused -> action.get().onComplete(done));
    return done.future().await(30, TimeUnit.SECONDS);
  }
}
