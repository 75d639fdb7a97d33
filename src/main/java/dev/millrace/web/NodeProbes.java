package dev.millrace.web;

import dev.millrace.broker.Broker;
import dev.millrace.model.Principal;
import io.vertx.core.Future;
import java.util.Optional;
import java.util.function.BiFunction;
import java.util.function.BooleanSupplier;
import java.util.function.Supplier;

/**
 * What the health and metrics routes report of the node.
 *
 * @param reasonNotToStop empty while the node is restartable
 * @param intact whether no damage is known in the node's logs
 * @param metrics Prometheus text, with the topics and groups that the principal may see
 */
public record NodeProbes(
    BooleanSupplier ready,
    Supplier<Optional<String>> reasonNotToStop,
    BooleanSupplier intact,
    BiFunction<Broker, Principal, Future<String>> metrics) {}
