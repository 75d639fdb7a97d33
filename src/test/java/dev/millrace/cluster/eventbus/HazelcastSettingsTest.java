package dev.millrace.cluster.eventbus;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import com.hazelcast.internal.cluster.impl.ClusterTopologyChangedException;
import com.hazelcast.internal.cluster.impl.MasterNodeChangedException;
import com.hazelcast.internal.nio.IOUtil;
import com.hazelcast.internal.partition.PartitionStateVersionMismatchException;
import com.hazelcast.internal.serialization.SerializationClassNameFilter;
import java.io.ByteArrayInputStream;
import java.io.ByteArrayOutputStream;
import java.io.ObjectOutputStream;
import java.util.HashMap;
import java.util.List;
import org.junit.jupiter.api.Test;

class HazelcastSettingsTest {
  @Test
  void readsTheFailuresOfMembersThatJoinTogetherAndNoOtherObject() throws Exception {
    for (Exception failure :
        List.of(
            new ClusterTopologyChangedException(),
            new MasterNodeChangedException("moved"),
            new PartitionStateVersionMismatchException("old"))) {
      assertThat(sentAndRead(failure)).hasSameClassAs(failure);
    }
    assertThatThrownBy(() -> sentAndRead(new HashMap<>())).isInstanceOf(SecurityException.class);
  }

  private static Object sentAndRead(Object object) throws Exception {
    var bytes = new ByteArrayOutputStream();
    try (var out = new ObjectOutputStream(bytes)) {
      out.writeObject(object);
    }
    var filter = new SerializationClassNameFilter(HazelcastSettings.exceptionsOnlyFilter());
    return IOUtil.newObjectInputStream(
            object.getClass().getClassLoader(),
            filter,
            new ByteArrayInputStream(bytes.toByteArray()))
        .readObject();
  }
}
