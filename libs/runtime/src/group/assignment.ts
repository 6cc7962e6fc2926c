import type { Route } from '../routing/route';
import { seal, unseal } from '../state/sealed';

/** What a member says of itself that does not change while it runs. */
export interface Profile {
  readonly instanceId: string;
  readonly httpAddress?: string;
  readonly topic: string;
  readonly partitions: number;
  readonly standbys: number;
  /** A reset or a preload, which needs every partition or none. */
  readonly exclusive: boolean;
  /** Absent in release 0.1.0, where each member forwards some of the input. */
  readonly oneRepartitioner?: boolean;
  /** Under `input.partitioner: auto`. */
  readonly route?: Route;
}

/** What a member tells the leader when it joins. */
export interface Report {
  readonly profile: Profile;
  /** The generation in which it was last told that it owns `owned`. */
  readonly generation: number;
  readonly owned: readonly number[];
  /** Standby copies that are caught up. */
  readonly warm: readonly number[];
  /** Partitions of which it has some copy on disk. */
  readonly stored: readonly number[];
  /** Differs in each join, because the coordinator only rebalances for a follower that has news. */
  readonly nonce: number;
}

export interface MemberAssignment {
  readonly profile: Profile;
  readonly owned: readonly number[];
  /** Of `owned`: to commit, give up, and then join again. */
  readonly release: readonly number[];
  readonly standby: readonly number[];
  /** Of `standby`: to join again for once they are warm, so that they can move here. */
  readonly awaited: readonly number[];
}

/** Every member's assignment in one generation. Each member gets all of it. */
export type GroupAssignment = readonly MemberAssignment[];

export const encodeMessage: (message: Report | GroupAssignment) => Uint8Array = seal;

export function decodeReport(bytes: Uint8Array): Report {
  return unseal(bytes, "A group member's report") as Report;
}

export function decodeGroupAssignment(bytes: Uint8Array): GroupAssignment {
  return unseal(bytes, "The group's assignment") as GroupAssignment;
}
