import kafkajs, { type Producer, type ProducerConfig } from 'kafkajs';

/**
 * A stock kafkajs producer with the Java client's partitioner, standing for somebody else's feed. It is idempotent
 * because kafkajs sends a whole request again when one of its partitions has no leader yet.
 */
export function foreignProducer(brokers: readonly string[], options: ProducerConfig = {}): Producer {
  return new kafkajs.Kafka({
    brokers: [...brokers],
    logLevel: kafkajs.logLevel.NOTHING,
    connectionTimeout: 10_000,
    requestTimeout: 10_000,
    retry: { retries: 10, initialRetryTime: 20, maxRetryTime: 500, factor: 0.2, multiplier: 2 },
  }).producer({ createPartitioner: kafkajs.Partitioners.DefaultPartitioner, idempotent: true, ...options });
}
