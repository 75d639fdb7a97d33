package dev.millrace.group.api;

/** A Kafka client's {@code client.id} and IP address. */
public record ClientInfo(String id, String host) {}
