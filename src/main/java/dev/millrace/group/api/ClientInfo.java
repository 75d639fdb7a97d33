package dev.millrace.group.api;

/** A Kafka client, by the name it gives and the address it calls from. */
public record ClientInfo(String id, String host) {}
