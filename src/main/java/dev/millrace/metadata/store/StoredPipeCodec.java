package dev.millrace.metadata.store;

import static dev.millrace.metadata.store.RegistrationCodec.readId;
import static dev.millrace.metadata.store.RegistrationCodec.writeId;

import dev.millrace.metadata.StoredPipe;
import dev.millrace.model.Principal;
import java.io.DataInputStream;
import java.io.DataOutputStream;
import java.io.IOException;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;

/** The stored form of a {@link StoredPipe}. */
final class StoredPipeCodec {
  private StoredPipeCodec() {}

  static void write(StoredPipe pipe, DataOutputStream out) throws IOException {
    out.writeUTF(pipe.name());
    StoredPipe.Declared declared = pipe.declared();
    out.writeBoolean(declared != null);
    if (declared != null) {
      writeId(declared.id(), out);
      out.writeBoolean(declared.owner().isAnonymous());
      out.writeUTF(declared.owner().name());
      out.writeUTF(declared.owner().host());
      out.writeLong(declared.owner().sinceMs());
      out.writeInt(declared.fields().size());
      for (Map.Entry<String, String> field : declared.fields().entrySet()) {
        out.writeUTF(field.getKey());
        out.writeUTF(field.getValue());
      }
    }
    out.writeBoolean(pipe.paused());
    out.writeInt(pipe.resumes());
    writeId(pipe.resendTopic(), out);
    out.writeInt(pipe.resendEnds().size());
    for (long end : pipe.resendEnds()) {
      out.writeLong(end);
    }
  }

  static StoredPipe read(DataInputStream in) throws IOException {
    return new StoredPipe(
        in.readUTF(),
        in.readBoolean()
            ? new StoredPipe.Declared(readId(in), readOwner(in), readFields(in))
            : null,
        in.readBoolean(),
        in.readInt(),
        readId(in),
        readEnds(in));
  }

  private static Principal readOwner(DataInputStream in) throws IOException {
    Principal.Kind kind = in.readBoolean() ? Principal.Kind.ANONYMOUS : Principal.Kind.USER;
    return new Principal(kind, in.readUTF(), in.readUTF(), in.readLong(), null, null);
  }

  private static Map<String, String> readFields(DataInputStream in) throws IOException {
    Map<String, String> fields = new LinkedHashMap<>();
    for (int left = in.readInt(); left > 0; left--) {
      fields.put(in.readUTF(), in.readUTF());
    }
    return fields;
  }

  private static List<Long> readEnds(DataInputStream in) throws IOException {
    List<Long> ends = new ArrayList<>();
    for (int left = in.readInt(); left > 0; left--) {
      ends.add(in.readLong());
    }
    return ends;
  }
}
