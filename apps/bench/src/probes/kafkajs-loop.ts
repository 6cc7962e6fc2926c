import { readFileSync } from 'node:fs';
import avsc from 'avsc';
import kafkajs from 'kafkajs';
import type { App } from '../kafka/lab';

const WIRE_HEADER_BYTES = 5;

const { brokers, app } = JSON.parse(process.argv[2]) as { brokers: string[]; app: App };
const tick = avsc.Type.forSchema(JSON.parse(readFileSync('schemas/tick.avsc', 'utf8')) as avsc.Schema);
const kafka = new kafkajs.Kafka({ brokers, logLevel: kafkajs.logLevel.ERROR });
const producer = kafka.producer({ createPartitioner: kafkajs.Partitioners.DefaultPartitioner });
// Half of the default fetch, so that what comes of one fits the broker's limit on a batch.
const consumer = kafka.consumer({ groupId: app.name, maxBytesPerPartition: 512 * 1024 });

function reencode(value: Buffer): Buffer {
  const decoded: unknown = tick.fromBuffer(value.subarray(WIRE_HEADER_BYTES));
  return Buffer.concat([value.subarray(0, WIRE_HEADER_BYTES), tick.toBuffer(decoded)]);
}

await producer.connect();
await consumer.connect();
await consumer.subscribe({ topic: app.topics.input, fromBeginning: true });
await consumer.run({
  async eachBatch({ batch }) {
    const messages = batch.messages.map(({ key, value }) => ({
      key,
      value: value && reencode(value),
      partition: batch.partition,
    }));
    await producer.sendBatch({ topicMessages: [{ topic: app.topics.clean, messages }] });
  },
});
