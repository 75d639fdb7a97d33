package dev.millrace.client;

/** Records that were deleted before they were read. Reading goes on at {@code to}. */
public record Gap(int partition, long from, long to) {}
