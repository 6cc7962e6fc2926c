import java.util.Map;
import org.apache.kafka.common.errors.PolicyViolationException;
import org.apache.kafka.server.policy.CreateTopicPolicy;

/** Refuses segment.bytes as a managed cluster does, and compaction for topics whose names start with "uncompacted". */
public class ManagedPolicy implements CreateTopicPolicy {
  public void validate(RequestMetadata request) {
    if (request.topic().startsWith("__")) return;
    if (request.configs().containsKey("segment.bytes")) throw new PolicyViolationException("a setting is reserved");
    if (request.topic().startsWith("uncompacted") && "compact".equals(request.configs().get("cleanup.policy")))
      throw new PolicyViolationException("compaction is not offered");
  }

  public void configure(Map<String, ?> configs) {}

  public void close() {}
}
