/**
 * Administration through the controller: topics in {@code TopicManager}; elections, reassignments
 * and nodes in {@code ClusterAdmin}.
 */
@NullMarked
package dev.millrace.broker.admin;

import org.jspecify.annotations.NullMarked;
