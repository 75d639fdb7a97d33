package dev.millrace.group.api;

/**
 * A group in a list.
 *
 * @param protocolType what the members are: "consumer", "connect", or "" if there never were any
 * @param members how many there are, standbys included
 */
public record GroupSummary(
    String groupId, GroupState state, GroupProtocol protocol, String protocolType, int members) {}
