import type { Message } from 'kafkajs';
import type { App, Settings } from '../harness/app';
import { exampleSettings } from '../harness/example-settings';
import { foreignProducer } from '../harness/foreign-producer';

export const MERGE_PARTITIONS = 4;

const START_US = 1_700_000_000_000_000;
const COPY_EVERY = 47;
const MESSAGES_A_REQUEST = 4000;

/** An endless JSON feed whose key is not the app's symbol, so that its results are right only if it is merged. */
export interface MergeCase {
  readonly name: string;
  readonly settings: Settings;
  /** How many trades its backlog has. */
  readonly backlog: number;
  readonly key: string;
  /** Trades go to the partitions in turn. */
  trade(number: number): Record<string, string | number>;
}

/** Ten trades a second, in pairs of the same time. */
function plainTrade(number: number): Record<string, string | number> {
  return {
    event_id: `t${number}`,
    event_time_us: START_US + Math.floor(number / 2) * 200_000,
    side: number % 1000 < 30 || number % 2 === 0 ? 'BUY' : 'SELL',
    price: 100 + (number % 17) / 10,
    qty: 1,
  };
}

/** Its backlog spans two and a half default horizons, so a partition that is read too late is `too_old`. */
export const VENUES: MergeCase = {
  name: 'one symbol, keyed by venue',
  settings: {
    input: { format: 'json', repartition: true },
    alerts: [{ name: 'buying', feature: 'pressure_1s', above: 0.6, clear: 0.2 }],
    // A refresh would clear the alert by the wall clock, which a replay does not have.
    idle: { every: 'off' },
  },
  backlog: 90_000,
  key: 'source',
  trade: (number) => ({ ...plainTrade(number), symbol: 'ACME', source: `V${number % MERGE_PARTITIONS}` }),
};

/** Once in 5,000 trades, an account breaks its limit with eight trades, two in each partition. */
export const ACCOUNTS: MergeCase = {
  name: 'limits by account',
  settings: exampleSettings('accounts.yaml'),
  backlog: 20_000,
  key: 'symbol',
  trade(number) {
    const large = number % 5000 >= 2500 && number % 5000 < 2508;
    const account = `A${(large ? Math.floor(number / 5000) : number) % 7}`;
    const symbol = `S${number % (2 * MERGE_PARTITIONS)}`;
    return { ...plainTrade(number), symbol, account, device: 'desk', qty: large ? 125 : 1 };
  },
};

/** One partition's share of the trades from `from`, a multiple of the partition count, up to `to`. Some come twice. */
export function messagesOf(feed: MergeCase, partition: number, from: number, to: number): Message[] {
  const messages: Message[] = [];
  for (let number = from + partition; number < to; number += MERGE_PARTITIONS) {
    const trade = feed.trade(number);
    const message = { partition, key: String(trade[feed.key]), value: JSON.stringify(trade) };
    messages.push(message);
    if (number % COPY_EVERY === 0) messages.push(message);
  }
  return messages;
}

/** In one transaction, so that an app which is running meets all of it at once. */
export async function sendBacklog(app: App, feed: MergeCase, from = 0, to = feed.backlog): Promise<void> {
  const options = { transactionalId: `backlog-${app.name}`, maxInFlightRequests: 1 };
  const producer = foreignProducer(app.addresses.brokers, options);
  await producer.connect();
  try {
    const transaction = await producer.transaction();
    for (let partition = 0; partition < MERGE_PARTITIONS; partition++) {
      const messages = messagesOf(feed, partition, from, to);
      while (messages.length > 0)
        await transaction.send({ topic: app.topics.input, messages: messages.splice(0, MESSAGES_A_REQUEST) });
    }
    await transaction.commit();
  } finally {
    await producer.disconnect();
  }
}
