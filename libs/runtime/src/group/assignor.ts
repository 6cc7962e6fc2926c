import type { MemberAssignment, Report, GroupAssignment } from './assignment';

interface Plan extends MemberAssignment {
  readonly report: Report;
  readonly owned: number[];
  readonly release: number[];
  readonly standby: number[];
  readonly awaited: number[];
  quota: number;
}

/**
 * Balances partitions, moving as few as it can. A partition that a member claims is never given to
 * another in the same round: its owner is asked to release it, and it is placed in the next. So a member
 * that joins every generation keeps its partitions throughout, even in one whose assignment it misses.
 *
 * Partitions of which no member has a copy are spread by their `sizes`, where those are given.
 */
export function assign(
  reports: readonly Report[],
  partitions: number,
  standbys: number,
  sizes: readonly number[] = [],
): GroupAssignment {
  const plans = reports.map(emptyPlan).sort((a, b) => (a.profile.instanceId < b.profile.instanceId ? -1 : 1));
  const all = Array.from({ length: partitions }, (_, partition) => partition);
  const orphans = all.filter((partition) => !keepWithClaimant(plans, partition));
  const takers = chooseTakers(plans);
  setQuotas(takers, partitions);
  spread(takers, placeOnCopies(takers, orphans), sizes);
  planMoves(takers, standbys > 0);
  for (const partition of all) addStandbys(takers, partition, standbys);
  return plans.map(({ profile, owned, release, standby, awaited }) => ({
    profile,
    owned,
    release,
    standby,
    awaited,
  }));
}

function emptyPlan(report: Report): Plan {
  return { report, profile: report.profile, owned: [], release: [], standby: [], awaited: [], quota: 0 };
}

/**
 * If two members claim a partition, one of them has missed a generation, so the claim from the later generation wins.
 */
function keepWithClaimant(plans: readonly Plan[], partition: number): boolean {
  const claimants = plans.filter((plan) => plan.report.owned.includes(partition));
  const owner = best(claimants, (plan) => plan.report.generation);
  owner?.owned.push(partition);
  return owner !== undefined;
}

/**
 * Chooses the members that may be given partitions. An exclusive member, such as a reset, keeps the partitions that
 * it has, but gets new ones only if it is alone in the group.
 */
function chooseTakers(plans: readonly Plan[]): readonly Plan[] {
  const holder = plans.find((plan) => plan.profile.exclusive && plan.owned.length > 0);
  const ordinary = plans.filter((plan) => !plan.profile.exclusive);
  if (holder) return [holder];
  return ordinary.length > 0 ? ordinary : plans.slice(0, 1);
}

function setQuotas(plans: readonly Plan[], partitions: number): void {
  const fullestFirst = plans.toSorted(
    (a, b) => b.owned.length - a.owned.length || b.report.stored.length - a.report.stored.length,
  );
  fullestFirst.forEach((plan, rank) => {
    plan.quota = Math.floor(partitions / plans.length) + (rank < partitions % plans.length ? 1 : 0);
  });
}

/** Returns the partitions that are left. */
function placeOnCopies(plans: readonly Plan[], orphans: readonly number[]): readonly number[] {
  const preferences: ((plan: Plan, partition: number) => boolean)[] = [
    (plan, partition) => room(plan) > 0 && plan.report.warm.includes(partition),
    // A member with a caught-up standby copy comes first, since it can resume at once. A later rebalance evens out
    // the load.
    (plan, partition) => plan.report.warm.includes(partition),
    (plan, partition) => room(plan) > 0 && plan.report.stored.includes(partition),
  ];
  let left = orphans;
  for (const suits of preferences) {
    left = left.filter((partition) => {
      const taker = best(
        plans.filter((plan) => suits(plan, partition)),
        room,
      );
      taker?.owned.push(partition);
      return taker === undefined;
    });
  }
  return left;
}

/** The largest partition goes first, and each goes to the member with room that has the least so far. */
function spread(plans: readonly Plan[], orphans: readonly number[], sizes: readonly number[]): void {
  const sizeOf = (partition: number): number => sizes.at(partition) ?? 0;
  const load = ({ owned }: Plan): number => owned.reduce((sum, partition) => sum + sizeOf(partition), 0);
  for (const partition of orphans.toSorted((a, b) => sizeOf(b) - sizeOf(a))) {
    const roomiestFirst = plans.filter((plan) => room(plan) > 0).sort((a, b) => room(b) - room(a));
    best(roomiestFirst, (plan) => -load(plan))?.owned.push(partition);
  }
}

function planMoves(plans: readonly Plan[], warmFirst: boolean): void {
  const moving = new Set<number>();
  const spare = (plan: Plan): number[] => {
    const staying = plan.owned.filter((partition) => !moving.has(partition));
    return staying.length > plan.quota ? staying : [];
  };
  for (const taker of plans) {
    for (let wanted = room(taker); wanted > 0; wanted--) {
      const offers = plans.flatMap((giver) => spare(giver).map((partition) => ({ giver, partition })));
      const offer = best(offers, ({ partition }) => warmth(taker, partition));
      if (!offer) return;
      const { giver, partition } = offer;
      moving.add(partition);
      if (warmFirst) taker.standby.push(partition);
      if (warmFirst && !taker.report.warm.includes(partition)) taker.awaited.push(partition);
      else giver.release.push(partition);
    }
  }
}

/** The workers of one process fail together, so each copy goes to a process that has no other. */
function addStandbys(plans: readonly Plan[], partition: number, standbys: number): void {
  const holders = new Set(
    plans.filter((plan) => plan.owned.includes(partition) || plan.standby.includes(partition)).map(processOf),
  );
  // A member with more than its share of copies is passed over, however warm it is.
  const score = (plan: Plan): number =>
    (plan.standby.length < plan.quota * standbys ? warmth(plan, partition) + 1 : 0) +
    1 / (2 + plan.standby.length);
  while (holders.size <= standbys) {
    const free = plans.filter((plan) => !holders.has(processOf(plan)));
    const taker = best(free, score);
    if (!taker) return;
    taker.standby.push(partition);
    holders.add(processOf(taker));
  }
}

function processOf({ profile }: Plan): string {
  return profile.siblingOf ?? profile.instanceId;
}

function room(plan: Plan): number {
  return plan.quota - plan.owned.length;
}

function warmth({ report }: Plan, partition: number): number {
  return report.warm.includes(partition) ? 2 : Number(report.stored.includes(partition));
}

/** The first of those that score highest. */
function best<T>(candidates: readonly T[], score: (candidate: T) => number): T | undefined {
  let winner: T | undefined;
  for (const candidate of candidates) {
    if (winner === undefined || score(candidate) > score(winner)) winner = candidate;
  }
  return winner;
}
