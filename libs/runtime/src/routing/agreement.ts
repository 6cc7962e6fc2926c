import type { Context } from '../context';
import { errorFields, type Scope } from '../flow/scope';
import { combine, Reroute, type Route } from './route';
import { storedRoute } from './stored-route';

const SETTLE_POLL_MS = 25;

/**
 * Keeps two members from committing different routes. A member that has chosen a route starts work only after two
 * checks: every member of one generation had that route, and no other route was committed afterwards. An undecided
 * member may always work, since it accepts only ticks that suit every route.
 */
export class RouteAgreement {
  readonly #scope: Scope;
  readonly #context: Context;
  readonly #onAgreed: () => void;
  #agreed = false;
  /** Counts the assignments, so that a check of the offsets is ignored if another assignment came while it ran. */
  #round = 0;

  constructor(scope: Scope, context: Context, onAgreed: () => void) {
    this.#scope = scope;
    this.#context = context;
    this.#onAgreed = onAgreed;
  }

  get mayWork(): boolean {
    const { choice } = this.#context.settings;
    return !choice || choice.kept || choice.route === 'undecided' || this.#agreed;
  }

  /**
   * Call this when an assignment arrives or is lost. It ends the scope with a `Reroute` if this member must adopt
   * another's route.
   */
  review(assigned: boolean): void {
    const { settings, membership } = this.#context;
    const { choice } = settings;
    this.#round++;
    this.#agreed &&= assigned;
    if (!choice || choice.kept || !assigned) return;
    const routes = membership.assignments.flatMap(({ profile }) => profile.route ?? []);
    const common = routes.reduce(combine, choice.route);
    if (common !== choice.route) return this.#scope.end(new Reroute(common, 'group'));
    const unanimous = routes.every((route) => route === common);
    if (!this.mayWork) this.#confirm(common, unanimous).catch(this.#scope.end);
  }

  async #confirm(route: Route, unanimous: boolean): Promise<void> {
    const { log, probe, settings } = this.#context;
    const [scope, round] = [this.#scope, this.#round];
    for (;;) {
      const stored = await scope.retry(
        () => storedRoute(scope, log, settings),
        (error) => probe.log('warn', 'Waiting to start', errorFields(error)),
      );
      if (round !== this.#round) return;
      if (stored.route === route) break;
      if (stored.route !== 'undecided') throw new Reroute(stored.route, 'group');
      // The members with another route will adopt this one when they see the assignment, and join again.
      if (!unanimous) return;
      if (stored.settled) break;
      await scope.sleep(SETTLE_POLL_MS);
    }
    this.#agreed = true;
    if (route === 'repartition')
      probe.log('info', 'No partitioner fits the input, so it is repartitioned from now on', { route });
    else probe.log('info', 'Chose the partitioner that fits the input', { route });
    this.#onAgreed();
  }
}
