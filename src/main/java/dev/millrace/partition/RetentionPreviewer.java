package dev.millrace.partition;

import dev.millrace.metadata.Topic;
import dev.millrace.metadata.settings.TopicSettings;
import dev.millrace.partition.api.OffsetBounds;
import dev.millrace.partition.api.RetentionPreview;
import dev.millrace.partition.replica.Replica;
import io.vertx.core.Future;

/** Asks retention's own rules what they would remove under other settings. */
final class RetentionPreviewer {
  private RetentionPreviewer() {}

  static Future<RetentionPreview> preview(Replica replica, TopicSettings settings, long nowMs) {
    long atMs = nowMs + RetentionPreview.HORIZON_MS;
    OffsetBounds bounds = replica.bounds();
    Future<Long> present = startAt(replica, replica.topic(), atMs);
    Future<Long> changed = startAt(replica, replica.topic().withSettings(settings), atMs);
    return Future.all(present, changed)
        .map(
            unused ->
                new RetentionPreview(
                    Math.max(0, changed.result() - present.result()),
                    bounds.highWatermark() - bounds.logStartOffset()));
  }

  private static Future<Long> startAt(Replica replica, Topic topic, long atMs) {
    long committed = replica.bounds().highWatermark();
    long bySegments = replica.log().firstRetainedOffset(topic.logSettings(), atMs, committed);
    return IncreaseRetention.firstRetainedOffset(
            topic, replica.id().index(), replica.log(), atMs, committed)
        .map(offset -> Math.max(offset, bySegments));
  }
}
