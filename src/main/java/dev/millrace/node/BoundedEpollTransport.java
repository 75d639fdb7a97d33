package dev.millrace.node;

import io.netty.channel.DefaultSelectStrategyFactory;
import io.netty.channel.IoHandlerFactory;
import io.netty.channel.epoll.EpollIoHandler;
import io.vertx.core.impl.transports.EpollTransport;
import io.vertx.core.transport.Transport;
import org.jspecify.annotations.Nullable;

/**
 * Linux's epoll, reading only so many sockets in one turn of an event loop. What was read is then
 * still in the processor's cache when it is stored, and a crowd of clients cannot make a turn long.
 * The kernel offers ready sockets in rotation, so none is starved.
 */
final class BoundedEpollTransport implements Transport {
  private static final int SOCKETS_PER_TURN = 32;

  private BoundedEpollTransport() {}

  /** Null where there is no epoll. */
  static @Nullable Transport ifAvailable() {
    return EPOLL != null && EPOLL.available() ? new BoundedEpollTransport() : null;
  }

  @Override
  public String name() {
    return EPOLL.name();
  }

  @Override
  public boolean available() {
    return true;
  }

  @Override
  public @Nullable Throwable unavailabilityCause() {
    return null;
  }

  @Override
  public EpollTransport implementation() {
    return new EpollTransport() {
      @Override
      public IoHandlerFactory ioHandlerFactory() {
        return EpollIoHandler.newFactory(SOCKETS_PER_TURN, DefaultSelectStrategyFactory.INSTANCE);
      }
    };
  }
}
