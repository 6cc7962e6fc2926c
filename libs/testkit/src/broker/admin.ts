import { once } from 'node:events';
import { connect } from 'node:net';
import { setTimeout as sleep } from 'node:timers/promises';
import kafkajs, { type Admin } from 'kafkajs';

const MOVE_TIMEOUT_MS = 20_000;

// ElectLeaders v0, which kafkajs lacks: no client id, the preferred replica of every partition, 5 s.
const ELECT_PREFERRED = Buffer.from('00000012' + '002b000000000000ffff' + 'ffffffff00001388', 'hex');
// ListTransactions v0, which it lacks too: no client id, these three states, any producer.
const LIST_OPEN = Buffer.from(
  '\0\0\0\x31' + '\0\x42\0\0\0\0\0\0\xff\xff\0' + '\x04\x08Ongoing\x0ePrepareCommit\x0dPrepareAbort\x01\0',
  'latin1',
);
const NONE_LISTED = Buffer.from('0000000e' + '0000000000' + '000000000000010100', 'hex');

/** For setting up, watching and disturbing a cluster. Never read records back through kafkajs. */
export function adminOf(brokers: readonly string[]): Admin {
  return new kafkajs.Kafka({
    brokers: [...brokers],
    logLevel: kafkajs.logLevel.NOTHING,
    connectionTimeout: 10_000,
    retry: { retries: 8, initialRetryTime: 50, maxRetryTime: 500, factor: 0.2, multiplier: 2 },
  }).admin();
}

export async function withAdmin<T>(
  brokers: readonly string[],
  use: (admin: Admin) => Promise<T>,
): Promise<T> {
  const admin = adminOf(brokers);
  try {
    await admin.connect();
    return await use(admin);
  } finally {
    await admin.disconnect();
  }
}

/** Resolves with the first bytes of the answer. */
async function ask(broker: string, request: Buffer): Promise<Buffer> {
  const [host, port] = broker.split(':');
  const socket = connect(Number(port), host);
  socket.write(request);
  const [answer] = await once(socket, 'data', { signal: AbortSignal.timeout(MOVE_TIMEOUT_MS) }).finally(() =>
    socket.destroy(),
  );
  return answer;
}

/** Whether a transaction may still hold readers back. A coordinator that is loading counts as having one. */
export async function hasOpenTransactions(brokers: readonly string[]): Promise<boolean> {
  const answers = await Promise.all(brokers.map((broker) => ask(broker, LIST_OPEN)));
  return answers.some((answer) => !answer.equals(NONE_LISTED));
}

/** Hands each partition to the living broker after its leader, and waits until all have moved. */
export function moveLeaders(brokers: readonly string[], topic: string): Promise<void> {
  return withAdmin(brokers, async (admin) => {
    const living = (await admin.describeCluster()).brokers.map((broker) => broker.nodeId).sort();
    const describe = async (): Promise<kafkajs.PartitionMetadata[]> =>
      (await admin.fetchTopicMetadata({ topics: [topic] })).topics[0].partitions;
    const moves = (await describe()).map(({ partitionId, leader, replicas }) => {
      const next = living[(living.indexOf(leader) + 1) % living.length];
      const others = replicas.filter((replica) => replica !== next);
      return { partition: partitionId, replicas: [next, ...others].slice(0, replicas.length) };
    });
    await admin.alterPartitionReassignments({ topics: [{ topic, partitionAssignment: moves }] });
    const wanted = new Map(moves.map((move) => [move.partition, move.replicas[0]]));
    const deadline = Date.now() + MOVE_TIMEOUT_MS;
    while ((await describe()).some(({ partitionId, leader }) => leader !== wanted.get(partitionId))) {
      if (Date.now() > deadline) throw new Error(`the leaders of ${topic} did not move`);
      await ask(brokers[0], ELECT_PREFERRED);
      await sleep(50);
    }
  });
}
