package dev.millrace.node;

import dev.millrace.config.ClusterMember;
import dev.millrace.config.Config;
import dev.millrace.config.HostPort;
import dev.millrace.config.Settings;
import dev.millrace.disk.Disk;
import dev.millrace.metadata.LocalHeartbeat;
import dev.millrace.metadata.MetadataView;
import dev.millrace.metadata.NodeInfo;
import dev.millrace.metadata.progress.NodeProgress;
import dev.millrace.tls.TlsContexts;
import java.io.IOException;
import java.util.Map;
import java.util.UUID;

/** What a node has before it contacts any other, shared by the classes that start it. */
record NodeContext(
    Config config,
    TlsContexts tls,
    Disk disk,
    DataFolder folder,
    NodeProgress progress,
    UUID incarnation,
    MetadataView view,
    MetadataWaiter metadataWaiter) {

  LocalHeartbeat newHeartbeat() throws IOException {
    int nodeId = config.get(Settings.NODE);
    HostPort peer =
        config.get(Settings.CLUSTER_MEMBERS).stream()
            .filter(member -> member.node() == nodeId)
            .map(ClusterMember::address)
            .findAny()
            .orElse(null);
    var self =
        new NodeInfo(
            nodeId,
            folder.id(disk),
            incarnation,
            config.get(Settings.RACK).orElse(null),
            peer,
            Map.of(),
            null,
            config.get(Settings.EVENT_LOOPS),
            NodeInfo.PROTOCOL_VERSION,
            DataFolder.FORMAT);
    return new LocalHeartbeat(self, folder.cleanIncarnation(disk), progress, view);
  }
}
