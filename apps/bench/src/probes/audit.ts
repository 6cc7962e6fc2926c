import { DEFAULT_SETTINGS } from '@ticksieve/engine';
import { readCommitted } from '@ticksieve/testkit';
import avsc from 'avsc';
import { HORIZON_US } from '../workload';
import type { AuditJob } from './audit-job';
import { auditPartition, type Decoded } from './auditor';

const WIRE_HEADER_BYTES = 5;

const job = JSON.parse(process.argv[2]) as AuditJob;
const types = new Map<number, avsc.Type>();

async function fetchType(id: number): Promise<avsc.Type> {
  const { schema } = (await (await fetch(`${job.registryUrl}/schemas/ids/${id}`)).json()) as {
    schema: string;
  };
  return avsc.Type.forSchema(JSON.parse(schema) as avsc.Schema);
}

/** Through kcat or the Java consumer, and avsc: nothing here is the product's own reader. */
async function valuesOf(topic: string): Promise<Buffer[]> {
  const values: Buffer[] = [];
  for await (const records of readCommitted(job.brokers, topic, { partition: job.partition })) {
    for (const { value, offset } of records) {
      if (value === null) throw new Error(`${topic} has no value at offset ${offset}`);
      const id = value.readInt32BE(1);
      if (!types.has(id)) types.set(id, await fetchType(id));
      values.push(value);
    }
  }
  return values;
}

function decode(value: Buffer): Decoded {
  return types.get(value.readInt32BE(1))?.fromBuffer(value.subarray(WIRE_HEADER_BYTES)) as Decoded;
}

const [input, clean, features, events] = await Promise.all(
  (['input', 'clean', 'features', 'events'] as const).map((role) => valuesOf(job.topics[role])),
);
const settings = { ...DEFAULT_SETTINGS, horizonUs: HORIZON_US };
console.log(JSON.stringify(auditPartition(settings, { input, clean, features, events }, decode)));
