import type { PageStore, Producer, RuntimePorts, RuntimeSettings } from '@ticksieve/runtime';
import type { SimPorts } from './world';

export type Bug = (ports: SimPorts, settings: RuntimeSettings) => RuntimePorts;

/** Changes what `commit` does on every producer. */
function tamperWithCommit(
  ports: SimPorts,
  change: (commit: Producer['commit']) => Producer['commit'],
): RuntimePorts {
  const open = ports.log.openProducer.bind(ports.log);
  ports.log.openProducer = async (id, timeoutMs) => {
    const producer = await open(id, timeoutMs);
    producer.commit = change(producer.commit.bind(producer));
    return producer;
  };
  return ports;
}

function tamperWithStore(ports: SimPorts, change: (store: PageStore) => Partial<PageStore>): RuntimePorts {
  const open = async (name: string): Promise<PageStore> => {
    const store = await ports.disk.open(name);
    return { ...store, ...change(store) };
  };
  return { ...ports, disk: { ...ports.disk, open } };
}

/** Each breaks one rule of the protocol, at the ports, to show that the simulator would notice. */
export const BUGS = {
  /** Offsets are sent without the generation, so a zombie can commit. */
  'no-generation': (ports) =>
    tamperWithCommit(
      ports,
      (commit) => (offsets, generation) =>
        commit(offsets, async (refused) => ({ ...(await generation(refused)), generation: -1 })),
    ),
  /** A new owner reads the offset without waiting for a pending one. */
  'unstable-offsets': (ports) => {
    ports.log.requireStable = false;
    return ports;
  },
  'aborted-records-read': (ports) => {
    ports.log.readCommitted = false;
    return ports;
  },
  /** The offsets follow in a transaction of their own. */
  'offsets-apart': (ports) =>
    tamperWithCommit(ports, (commit) => async (offsets, generation) => {
      await commit([], generation);
      await commit(offsets, generation);
    }),
  /** A commit whose outcome is unknown is taken for a success. */
  'unknown-outcome-trusted': (ports) =>
    tamperWithCommit(
      ports,
      (commit) => (offsets, generation) => commit(offsets, generation).catch(() => undefined),
    ),
  /** The store's position is written before its pages, rather than with them. */
  'torn-checkpoint': (ports) =>
    tamperWithStore(ports, (store) => ({
      async write(changes) {
        await store.write(changes.slice(-1));
        await store.write(changes.slice(0, -1));
      },
    })),
  /** Recovery runs old input under the new mapping. */
  'rerun-under-new-rules': (ports, { mapping }) => ({
    ...ports,
    decoder: (_, options) => ports.decoder(mapping, options),
  }),
  /** A verdict that rested on the registry's answer of the moment is run again like any other. */
  'changeable-verdict-rerun': (ports) => ({
    ...ports,
    async decoder(mapping, options) {
      const decoder = await ports.decoder(mapping, options);
      return { ...decoder, decode: async (records, batch) => (await decoder.decode(records, batch)) || true };
    },
  }),
  /** A merge goes by something that differs from one reading to the next, and still calls its batches repeatable. */
  'unrepeatable-merge': (ports) => ({
    ...ports,
    async decoder(mapping, options) {
      const decoder = await ports.decoder(mapping, options);
      return {
        ...decoder,
        async decode(records, batch) {
          const settled = await decoder.decode(records, batch);
          // Only a merge decodes the records of one named partition.
          if (records.origins?.places.length !== 1) return settled;
          for (let row = 0; row < batch.count; row++)
            batch.timeUs[row] -= Math.floor(1e6 * ports.host.random());
          return settled;
        },
      };
    },
  }),
} satisfies Record<string, Bug>;
