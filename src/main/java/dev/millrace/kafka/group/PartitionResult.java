package dev.millrace.kafka.group;

import dev.millrace.group.api.GroupRequest.PartitionError;
import dev.millrace.model.ErrorCode;
import dev.millrace.model.PartitionId;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Consumer;

/** One partition of a request about offsets, with the setter of its error code in the response. */
record PartitionResult(PartitionId partition, Consumer<Short> setErrorCode) {
  static void setErrors(List<PartitionResult> results, List<PartitionError> errors) {
    Map<PartitionId, ErrorCode> codes = new HashMap<>();
    errors.forEach(error -> codes.put(error.partition(), error.code()));
    for (PartitionResult result : results) {
      ErrorCode code = codes.get(result.partition());
      if (code != null) {
        result.setErrorCode().accept(code.number());
      }
    }
  }

  static void failAll(List<PartitionResult> results, short code) {
    results.forEach(result -> result.setErrorCode().accept(code));
  }
}
