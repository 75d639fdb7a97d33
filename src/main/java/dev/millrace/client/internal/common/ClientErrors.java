package dev.millrace.client.internal.common;

import dev.millrace.client.MillraceException;
import dev.millrace.client.MillraceException.Code;
import java.util.Objects;
import java.util.concurrent.CompletionException;
import java.util.concurrent.ExecutionException;
import org.apache.kafka.clients.consumer.CommitFailedException;
import org.apache.kafka.common.KafkaException;
import org.apache.kafka.common.KafkaFuture;
import org.apache.kafka.common.config.ConfigException;
import org.apache.kafka.common.errors.ApiException;
import org.apache.kafka.common.errors.AuthenticationException;
import org.apache.kafka.common.errors.AuthorizationException;
import org.apache.kafka.common.errors.GroupIdNotFoundException;
import org.apache.kafka.common.errors.GroupNotEmptyException;
import org.apache.kafka.common.errors.OffsetOutOfRangeException;
import org.apache.kafka.common.errors.RecordBatchTooLargeException;
import org.apache.kafka.common.errors.RecordTooLargeException;
import org.apache.kafka.common.errors.RetriableException;
import org.apache.kafka.common.errors.SslAuthenticationException;
import org.apache.kafka.common.errors.StaleMemberEpochException;
import org.apache.kafka.common.errors.TimeoutException;
import org.apache.kafka.common.errors.TopicExistsException;
import org.apache.kafka.common.errors.UnknownServerException;
import org.apache.kafka.common.errors.UnknownTopicIdException;
import org.apache.kafka.common.errors.UnknownTopicOrPartitionException;

/** Puts the failures of kafka-clients in this client's terms. */
public final class ClientErrors {
  private ClientErrors() {}

  public static MillraceException translate(Throwable thrown) {
    Throwable failure = unwrap(thrown);
    if (failure instanceof MillraceException ours) {
      return ours;
    }
    if (failure instanceof java.util.concurrent.TimeoutException) {
      return new MillraceException(Code.UNAVAILABLE, "The brokers did not answer in time", failure);
    }
    String message = Objects.requireNonNullElse(failure.getMessage(), failure.toString());
    if (failure instanceof TimeoutException) {
      message = "The brokers did not answer in time: " + message;
    }
    return new MillraceException(code(failure), message, failure);
  }

  /** Blocks for an admin client's result, which always comes within its timeout. */
  public static <T> T join(KafkaFuture<T> future) {
    try {
      return future.toCompletionStage().toCompletableFuture().join();
    } catch (CompletionException e) {
      throw translate(e);
    }
  }

  /** Replaces the message of a failure with this code, since Kafka's names no topic or group. */
  public static <T> T join(KafkaFuture<T> future, Code code, String message) {
    try {
      return join(future);
    } catch (MillraceException e) {
      throw e.code() == code ? new MillraceException(code, message, e.getCause()) : e;
    }
  }

  public static String noTopic(String topic) {
    return "There is no topic '" + topic + "'";
  }

  public static MillraceException closed(String what) {
    return new MillraceException(Code.CLOSED, "The " + what + " is closed");
  }

  /** The cause, without the wrappers that only say where it happened. */
  public static Throwable unwrap(Throwable thrown) {
    Throwable failure = thrown;
    while (failure.getCause() != null
        && (failure instanceof ExecutionException
            || failure instanceof CompletionException
            || failure.getClass() == KafkaException.class
            || (failure instanceof TimeoutException
                && failure.getCause() instanceof UnknownTopicOrPartitionException))) {
      failure = failure.getCause();
    }
    return failure;
  }

  private static Code code(Throwable e) {
    if (e instanceof UnknownTopicOrPartitionException || e instanceof UnknownTopicIdException) {
      return Code.UNKNOWN_TOPIC;
    } else if (e instanceof GroupIdNotFoundException) {
      return Code.UNKNOWN_GROUP;
    } else if (e instanceof TopicExistsException) {
      return Code.TOPIC_EXISTS;
    } else if (e instanceof GroupNotEmptyException) {
      return Code.GROUP_IN_USE;
    } else if (e instanceof CommitFailedException || e instanceof StaleMemberEpochException) {
      return Code.NOT_OWNER;
    } else if (e instanceof OffsetOutOfRangeException) {
      return Code.OFFSET_OUT_OF_RANGE;
    } else if (e instanceof RecordTooLargeException || e instanceof RecordBatchTooLargeException) {
      return Code.TOO_LARGE;
    } else if (e instanceof SslAuthenticationException) {
      return Code.TLS;
    } else if (e instanceof AuthenticationException) {
      return Code.UNAUTHORIZED;
    } else if (e instanceof AuthorizationException) {
      return Code.FORBIDDEN;
    } else if (e instanceof RetriableException) {
      return Code.UNAVAILABLE;
    } else if (e instanceof UnknownServerException) {
      return Code.OTHER;
    }
    return e instanceof ApiException
            || e instanceof ConfigException
            || e instanceof IllegalArgumentException
        ? Code.BAD_REQUEST
        : Code.OTHER;
  }
}
