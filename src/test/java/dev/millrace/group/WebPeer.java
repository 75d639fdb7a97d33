package dev.millrace.group;

import dev.millrace.group.api.WebRequest.Enter;
import dev.millrace.group.api.WebRequest.News;
import dev.millrace.group.api.WebRequest.Poll;
import dev.millrace.group.api.WebRequest.Progress;
import java.util.List;
import java.util.Map;
import java.util.UUID;

/** A web member's node, which a test moves one poll at a time. */
final class WebPeer {

  final String id;
  final UUID topicId;
  News news = new News(0, 0, List.of(), List.of(), Map.of());

  private final Rig rig;
  private Later<News> poll;
  private long sequence;

  WebPeer(Rig rig, String topic) {
    this(rig, topic, null);
  }

  WebPeer(Rig rig, String topic, String filter) {
    this.rig = rig;
    topicId = rig.topics.idOf(topic);
    id =
        rig.coordinator.enter(
            new Enter(Rig.GROUP, UUID.randomUUID(), topicId, "page", filter, "127.0.0.1"));
    poll();
  }

  /** Takes in what has been pushed, and leaves a poll waiting. */
  News hear() {
    while (poll.isDone()) {
      news = poll.get();
      poll();
    }
    return news;
  }

  void commit(Map<Integer, Long> offsets) {
    rig.coordinator.progress(new Progress(Rig.GROUP, id, ++sequence, offsets, false));
  }

  void release(Map<Integer, Long> offsets) {
    rig.coordinator.progress(new Progress(Rig.GROUP, id, ++sequence, offsets, true));
  }

  private void poll() {
    poll = new Later<>();
    rig.coordinator.poll(new Poll(Rig.GROUP, id, news.version()), poll);
  }
}
