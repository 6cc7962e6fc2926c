import type { Route } from '../routing/route';
import { seal, unseal } from '../state/sealed';

/** The facts about a member that do not change while it runs. */
export interface Profile {
  readonly instanceId: string;
  /** For a process's later workers, the `instanceId` of its first. */
  readonly siblingOf?: string;
  readonly httpAddress?: string;
  readonly topic: string;
  readonly partitions: number;
  readonly standbys: number;
  /** True for a reset or a preload, which must own either every partition or none. */
  readonly exclusive: boolean;
  /**
   * True if the member leaves all forwarding to one repartitioner. Release 0.1.0 omits it, since there each member
   * forwards a part of the input.
   */
  readonly oneRepartitioner?: boolean;
  /** The route that the member has chosen under `input.partitioner: auto`. */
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
  /**
   * Makes every join's data different, because the coordinator rebalances for a follower only if its data has
   * changed.
   */
  readonly nonce: number;
}

export interface MemberAssignment {
  readonly profile: Profile;
  readonly owned: readonly number[];
  /** The owned partitions that the member must commit and give up. It then joins again. */
  readonly release: readonly number[];
  readonly standby: readonly number[];
  /** The standby partitions that are to move to this member. It joins again once their copies have caught up. */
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
