import { expect, test } from 'vitest';
import { SESSION_MS, SIM_SETTINGS, TOPICS } from './editions';
import { World } from './world';

const SEEDS = [1, 2, 3];
const SYMBOLS = 40;
const TIMEOUT_MS = 100 * SESSION_MS;

const SUCCESSORS = {
  'it restarts': (world, disk) => [world.start(undefined, disk)],
  // With another address it does not take up its old assignment, so it never looks at the newcomer's partitions.
  'it restarts beside a newcomer': (world, disk) => [
    world.start(),
    world.start({ ...world.editions[0], httpAddress: 'elsewhere:1' }, disk),
  ],
  'a newcomer replaces it': (world) => [world.start()],
};

/** Kills the only instance while each partition has records in an open transaction, and no offset yet. */
async function killInTransaction(seed, producerPerPartition, hasCommitted) {
  const tuning = { ...SIM_SETTINGS.tuning, transactionTimeoutMs: TIMEOUT_MS, producerPerPartition };
  let stalled = false;
  const tamper = (ports) => {
    const open = ports.log.openProducer.bind(ports.log);
    ports.log.openProducer = async (...args) => {
      const producer = await open(...args);
      const commit = producer.commit.bind(producer);
      producer.commit = (...args) =>
        stalled ? producer.drain().then(() => new Promise(() => {})) : commit(...args);
      return producer;
    };
    return ports;
  };
  const world = new World({ seed, partitions: 4, editions: [{ ...SIM_SETTINGS, tuning }], tamper });
  const send = (event_id) => {
    const event_time_us = 1000 * Math.floor(world.timeline.nowMs);
    for (let n = 0; n < SYMBOLS; n++)
      world.send({ symbol: `S${n}`, event_id, event_time_us, price: 1, qty: 1 });
  };
  const first = world.start();
  if (hasCommitted) {
    send('earlier');
    expect(await world.timeline.run(TIMEOUT_MS / 4, () => world.caughtUp)).toBe(true);
  }
  stalled = true;
  send('later');
  await world.timeline.run(2 * SESSION_MS);
  world.kill(first);
  stalled = false;
  const held = () => world.broker.partitionsOf(TOPICS.clean).filter((log) => log.stableEnd < log.end).length;
  return { world, disk: first.disk, held };
}

test.for([
  ['its own producer', 'it restarts', true, true],
  ['its own producer', 'it restarts beside a newcomer', true, true],
  ['its own producer', 'a newcomer replaces it', true, true],
  ['its own first transaction', 'it restarts', true, false],
  ['its own first transaction', 'a newcomer replaces it', true, false],
  ['the shared producer', 'it restarts beside a newcomer', false, true],
  ['the shared producer', 'a newcomer replaces it', false, true],
])(
  "a partition's readers wait for no time-out where an instance dies in %s, and %s",
  async ([, successor, producerPerPartition, hasCommitted]) => {
    for (const seed of SEEDS) {
      const { world, disk, held } = await killInTransaction(seed, producerPerPartition, hasCommitted);
      expect(world.broker.quiet).toBe(false);
      SUCCESSORS[successor](world, disk);
      expect(await world.timeline.run(TIMEOUT_MS / 4, () => world.caughtUp)).toBe(true);
      expect(held()).toBe(0);
      expect(world.read(TOPICS.clean)).toHaveLength(hasCommitted ? 2 * SYMBOLS : SYMBOLS);
    }
  },
);
