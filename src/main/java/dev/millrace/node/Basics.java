package dev.millrace.node;

import dev.millrace.config.ClusterMember;
import dev.millrace.config.Config;
import dev.millrace.config.HostPort;
import dev.millrace.config.Settings;
import dev.millrace.disk.Disk;
import dev.millrace.metadata.MetadataView;
import dev.millrace.metadata.NodeInfo;
import dev.millrace.metadata.OwnBeat;
import dev.millrace.tls.Tls;
import java.io.IOException;
import java.util.Map;
import java.util.UUID;

/** What a node has before it knows of any other. */
record Basics(
    Config config,
    Tls tls,
    Disk disk,
    DataFolder folder,
    UUID run,
    MetadataView view,
    MetadataWait waiting) {

  OwnBeat newBeat() throws IOException {
    int number = config.get(Settings.NODE);
    HostPort peer =
        config.get(Settings.CLUSTER_MEMBERS).stream()
            .filter(member -> member.node() == number)
            .map(ClusterMember::address)
            .findAny()
            .orElse(null);
    var self =
        new NodeInfo(
            number,
            folder.id(disk),
            run,
            config.get(Settings.RACK).orElse(null),
            peer,
            Map.of(),
            null,
            config.get(Settings.EVENT_LOOPS),
            NodeInfo.PROTOCOL_VERSION,
            DataFolder.FORMAT);
    return new OwnBeat(self, folder.cleanRun(disk), view);
  }
}
