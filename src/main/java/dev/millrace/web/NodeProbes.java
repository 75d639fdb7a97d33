package dev.millrace.web;

import dev.millrace.broker.Broker;
import dev.millrace.model.Principal;
import io.vertx.core.Future;
import java.util.function.BiFunction;
import java.util.function.BooleanSupplier;

/**
 * What the health and metrics routes report of the node.
 *
 * @param metrics Prometheus text, with the topics and groups that the principal may see
 */
public record NodeProbes(
    BooleanSupplier ready,
    BooleanSupplier restartable,
    BiFunction<Broker, Principal, Future<String>> metrics) {}
