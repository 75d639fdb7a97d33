package dev.millrace.broker;

/** Where a record was stored. */
public record Place(int partition, long offset) {}
