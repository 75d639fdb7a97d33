package dev.millrace.group.api;

import dev.millrace.bus.Address;

/** One Kafka client connection, numbered by the verticle that accepted it. */
public record ConnectionId(Address frontEnd, long number) {}
