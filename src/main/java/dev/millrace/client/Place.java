package dev.millrace.client;

/** Where a record was stored. */
public record Place(String topic, int partition, long offset) {}
