package dev.millrace.pipe.run;

import dev.millrace.broker.PipeReport.State;
import dev.millrace.bus.Loop;
import dev.millrace.filter.BadFilter;
import dev.millrace.metadata.Topic;
import dev.millrace.model.ErrorCode;
import dev.millrace.model.Refusal;
import dev.millrace.pipe.define.Circles;
import io.vertx.core.Future;
import io.vertx.core.Promise;
import java.sql.SQLException;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;
import java.util.concurrent.Executors;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** One member of a pipe's group, on a thread of its own. Its public methods are for the loop. */
public final class Worker {
  private static final Logger LOG = LoggerFactory.getLogger(Worker.class);
  private static final long IDLE_MS = 200;
  private static final long FIRST_RETRY_MS = 50;
  private static final long LAST_RETRY_MS = 5000;
  private static final long STOP_MS = 3000;

  /** A change of leader or owner is no news, unless it lasts for this many tries. */
  private static final int QUIET_FAILURES = 6;

  private final Job job;
  private final Calls calls;
  private final Source source;
  private final Sink sink;
  private final Thread thread;
  private final Promise<Void> ended = Promise.promise();
  private final Map<Integer, Lane> lanes = new TreeMap<>();
  private volatile State state = State.STARTING;
  private @Nullable Seat seat;

  /** The last that was taken, for the loop to give up if the thread hangs. */
  private volatile @Nullable Seat lastSeat;

  public Worker(Job job, Source source, Sink sink) {
    this.job = job;
    this.source = source;
    this.sink = sink;
    calls = job.calls();
    thread = new Thread(this::run, "millrace-pipe-" + job.pipe().name());
    thread.setDaemon(true);
  }

  public Worker start() {
    thread.start();
    return this;
  }

  public State state() {
    return state;
  }

  /** Lets the write in hand finish, and cuts it off if that takes long. */
  public Future<Void> stop() {
    calls.beginStop();
    Loop loop = calls.broker().loop();
    long timer =
        loop.after(
            STOP_MS,
            () -> {
              thread.interrupt();
              Optional.ofNullable(lastSeat).ifPresent(Seat::leave);
              ended.tryComplete();
              loop.diskWorkers().run(Executors.callable(this::disconnect));
            });
    return ended.future().onComplete(unused -> loop.cancel(timer));
  }

  private void run() {
    try {
      work(prepare());
      finish();
      // A resender that has ended is in no trouble any more.
      state = State.STARTING;
    } catch (Halt halt) {
      finish();
      fail(String.valueOf(halt.getMessage()));
    } catch (InterruptedException stopped) {
      // Whatever was not committed is done again by the next owner.
    } catch (RuntimeException | LinkageError | VirtualMachineError bug) {
      fail(bug.toString());
    } finally {
      leave();
      disconnect();
      calls.broker().loop().execute(ended::tryComplete);
    }
  }

  /** The config file, or the other pipes, may have changed since this one was declared. */
  private Delivery prepare() throws Halt {
    try {
      job.reach().check(job.pipe().from());
      job.reach().check(job.pipe().to());
      if (!job.pipe().isFromFile()) {
        Circles.refuse(job.pipe(), job.all());
      }
      return new Delivery(job, Transform.of(job.pipe()), sink);
    } catch (Refusal | BadFilter wrong) {
      throw new Halt(String.valueOf(wrong.getMessage()));
    }
  }

  private void work(Delivery delivery) throws Halt, InterruptedException {
    int failures = 0;
    while (!calls.isStopping() && !source.isExhausted(List.copyOf(lanes.values()))) {
      try {
        round(delivery);
        failures = 0;
      } catch (Halt | InterruptedException end) {
        throw end;
      } catch (Exception failure) {
        // A target that fails now and then must not be treated as one that stays down.
        if (lanes.values().stream().anyMatch(Lane::hasDelivered)) {
          failures = 0;
        }
        recover(failure, failures++);
      }
    }
  }

  private void round(Delivery delivery) throws Exception {
    if (!calls.metadata().isUp(calls.broker().node())) {
      calls.rest(FIRST_RETRY_MS);
      return;
    }
    Job.requireRights(calls.broker().authorizer(), job.owner(), job.pipe());
    Topic topic = source.topic();
    if (seat != null && (topic == null || !seat.isFor(topic))) {
      leave();
    }
    if (topic == null) {
      state = State.WAITING;
      calls.rest(IDLE_MS);
      return;
    }
    if (seat == null) {
      seat = Seat.take(job, topic);
      lastSeat = seat;
    }
    followGroup(seat, topic);
    if (seat.isDecided() && (state != State.RETRYING || lanes.isEmpty())) {
      state = State.RUNNING;
    }
    if (lanes.isEmpty()) {
      disconnect();
      calls.rest(LAST_RETRY_MS);
      return;
    }
    List<Lane> held = List.copyOf(lanes.values());
    source.read(held, delivery);
    // Here, and not in handing over, a failure is tried again.
    boolean isLast = source.isExhausted(held);
    for (Lane lane : held) {
      sink.settle(lane, isLast);
    }
    state = State.RUNNING;
  }

  private void followGroup(Seat taken, Topic topic) throws Exception {
    taken.release(
        () ->
            lanes.values().stream()
                .filter(lane -> !lane.isHeld())
                .toList()
                .forEach(this::handOver));
    for (Map.Entry<Integer, Object> held : taken.held().entrySet()) {
      int index = held.getKey();
      if (!lanes.containsKey(index) && source.reads(index) && !calls.isStopping()) {
        var lane = new Lane(job, taken, topic, index, held.getValue());
        lanes.put(index, lane);
        sink.open(lane);
        if (lane.position().offset() < 0) {
          sink.write(lane, List.of(), source.earliest(lane));
        }
      }
    }
  }

  private void recover(Exception failure, int earlier) throws InterruptedException {
    forgetLanes();
    disconnect();
    boolean isRoutine = failure instanceof Refusal refusal && isRoutine(refusal.code());
    if (!calls.isStopping() && (!isRoutine || earlier >= QUIET_FAILURES)) {
      job.vitals().note(describe(failure));
      state = State.RETRYING;
    }
    long waitMs = Math.min(FIRST_RETRY_MS << Math.min(earlier, 16), LAST_RETRY_MS);
    if (failure instanceof Unavailable unavailable) {
      waitMs = Math.max(waitMs, unavailable.waitMs());
    }
    Loop clock = calls.broker().loop();
    long untilMs = clock.steadyMs() + waitMs;
    while (!calls.isStopping() && clock.steadyMs() < untilMs) {
      if (seat != null) {
        seat.release(() -> {});
      }
      calls.rest(untilMs - clock.steadyMs());
    }
  }

  private static boolean isRoutine(ErrorCode code) {
    return switch (code) {
      case FENCED_MEMBER_EPOCH,
          INVALID_PRODUCER_EPOCH,
          PRODUCER_FENCED,
          UNKNOWN_MEMBER_ID,
          UNKNOWN_TOPIC_ID,
          UNKNOWN_TOPIC_OR_PARTITION ->
          true;
      default -> code.passes();
    };
  }

  private static String describe(Exception failure) {
    boolean speaksForItself =
        failure instanceof Refusal
            || failure instanceof Unavailable
            || failure instanceof Rejected
            || failure instanceof SQLException;
    return speaksForItself
        ? String.valueOf(failure.getMessage())
        : failure.getClass().getSimpleName() + ": " + failure.getMessage();
  }

  private void finish() {
    List.copyOf(lanes.values()).forEach(this::handOver);
  }

  private void handOver(Lane lane) {
    try {
      sink.settle(lane, true);
    } catch (Exception failure) {
      LOG.debug("The next owner will redo a part of pipe {}", job.pipe().name());
    }
    lanes.remove(lane.index());
    sink.forget(lane);
  }

  /** Its partitions pass to the other nodes, which stop in turn at the same record. */
  private void fail(String reason) {
    job.vitals().alarm(reason);
    state = State.FAILED;
  }

  private void leave() {
    forgetLanes();
    if (seat != null) {
      seat.leave();
      seat = null;
    }
  }

  private void forgetLanes() {
    lanes.values().forEach(sink::forget);
    lanes.clear();
  }

  private void disconnect() {
    source.disconnect();
    sink.disconnect();
  }
}
