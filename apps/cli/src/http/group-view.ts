import type { Owner, RuntimeStatus } from '@ticksieve/runtime';
import { renderMetrics } from '@ticksieve/telemetry';
import type { Config } from '../config';
import type { GroupStatus } from './answers';
import { mergeStatus, statusOfMember, type StatusPart } from './group-status';
import type { Member } from './member';
import type { Peers } from './peers';
import { PartitionTotals } from './partition-totals';
import { Refused } from './refusal';

const PEER_STATUS_TIMEOUT_MS = 2_000;

export type Whereabouts = { readonly member: Member } | { readonly address: string | undefined };

/** The consumer group as this process sees it: its own members, and the addresses of the others. */
export class GroupView {
  readonly #config: Config;
  readonly #members: () => readonly Member[];
  readonly #address: string;
  readonly #peers: Peers;
  readonly #totals = new PartitionTotals();

  constructor(config: Config, members: () => readonly Member[], address: string, peers: Peers) {
    this.#config = config;
    this.#members = members;
    this.#address = address;
    this.#peers = peers;
  }

  /** Undefined when every worker of this process is ready. */
  async whyNotReady(): Promise<string | undefined> {
    const statuses = await this.#statuses();
    const silentMs = Math.max(...statuses.map(({ kafkaSilentMs }) => kafkaSilentMs ?? -1));
    if (silentMs >= 0) return `Kafka has not answered for ${Math.round(silentMs / 1000)} s.`;
    if (statuses.length === this.#config.workers && statuses.every(({ ready }) => ready)) return undefined;
    const restoring = statuses.flatMap(({ partitions }) =>
      partitions.filter(({ local }) => local?.state === 'restoring').map(({ partition }) => partition),
    );
    if (restoring.length > 0) return `These partitions are restoring: ${restoring.join(', ')}.`;
    return 'This instance is joining or leaving its group.';
  }

  async metrics(): Promise<string> {
    const collected = await Promise.all(this.#members().map((member) => member.metrics()));
    return renderMetrics(collected, this.#config.workers > 1);
  }

  async find(symbol: string): Promise<Whereabouts> {
    const members = this.#members();
    const owners = await Promise.all(members.map(async (member) => (await member.locate(symbol))?.owner));
    return this.#among(members, owners, "The symbol's partition");
  }

  /** How many partitions there are, and a way to find each one's owner as of now. */
  async partitions(): Promise<{ count: number; find(partition: number): Whereabouts }> {
    const members = this.#members();
    const views = await Promise.all(members.map(async (member) => (await member.status()).partitions));
    const count = Math.max(0, ...views.flat().map(({ partition }) => partition + 1));
    if (count === 0)
      throw new Refused(503, 'not_ready', 'This instance has not joined its group yet. Try again.');
    const ownersOf = (partition: number): (Owner | undefined)[] =>
      views.map((view) => view.find((each) => each.partition === partition)?.owner);
    return {
      count,
      find: (partition) => this.#among(members, ownersOf(partition), `Partition ${partition}`),
    };
  }

  /** `owners` has what each member takes for the owner. */
  #among(members: readonly Member[], owners: readonly (Owner | undefined)[], what: string): Whereabouts {
    const local = owners.findIndex((owner) => owner?.local);
    if (local >= 0) return { member: members[local] };
    const remote = owners.find((owner) => owner && owner.httpAddress !== this.#address);
    if (remote) return { address: remote.httpAddress };
    throw new Refused(503, 'not_ready', `${what} has no owner at the moment. Try again.`);
  }

  async status(withPeers: boolean): Promise<GroupStatus> {
    const { app } = this.#config;
    const members = this.#members();
    const statuses = await this.#statuses();
    const owners = withPeers
      ? statuses.flatMap((status) => status.partitions.flatMap(({ owner }) => owner ?? []))
      : [];
    const addresses = new Set(owners.filter((owner) => !owner.local).map((owner) => owner.httpAddress));
    addresses.delete(this.#address);
    const [parts, answers] = await Promise.all([
      Promise.all(members.map(async (member, at) => statusOfMember(statuses[at], await member.findings()))),
      Promise.allSettled([...addresses].map((address) => this.#peerStatus(address))),
    ]);
    const unreachable: string[] = [];
    for (const answer of answers) {
      if (answer.status === 'fulfilled') parts.push(answer.value);
      else unreachable.push((answer.reason as Error).message);
    }
    const merged = mergeStatus(parts);
    return { app, at_ms: Date.now(), unreachable, ...merged, totals: this.#totals.sum(merged.partitions) };
  }

  async #peerStatus(address: string | undefined): Promise<StatusPart> {
    const request = { path: '/v1/status', timeoutMs: PEER_STATUS_TIMEOUT_MS };
    const { status, text } = await this.#peers.ask(address, request);
    if (status !== 200) throw new Error(`The owner at ${address} answered with status ${status}.`);
    return JSON.parse(text) as StatusPart;
  }

  #statuses(): Promise<RuntimeStatus[]> {
    return Promise.all(this.#members().map((member) => member.status()));
  }
}
