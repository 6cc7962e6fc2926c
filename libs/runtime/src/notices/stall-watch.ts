import type { Scope } from '../flow/scope';
import type { Task } from '../task/task';
import type { TaskManager } from '../task/task-manager';

const CHECK_EVERY_MS = 1_000;
/** This is in addition to the waits that the configuration asks for. */
const STALLED_AFTER_MS = 10_000;

/** Tells how long a task has had work to do without moving its committed offsets. */
class Progress {
  /** Undefined while the task has nothing to do. */
  waitingSinceMs: number | undefined;
  /** Whether its stall has been logged. */
  stalled = false;
  #committed = '';

  constructor(readonly task: Task) {}

  update(nowMs: number): void {
    const { state, trouble, lag } = this.task.status();
    // A task that is recovering does not know its offsets yet, which is no progress.
    const committed =
      this.task.committed.map(({ offset, part }) => `${offset}.${part}`).join() || this.#committed;
    if (committed !== this.#committed || (state === 'running' && lag === 0)) this.waitingSinceMs = undefined;
    else if (trouble !== undefined || state === 'running') this.waitingSinceMs ??= nowMs;
    this.#committed = committed;
  }
}

/** Logs the partitions that have stopped committing, for as long as that lasts, and then their recovery. */
export async function watchStalls(scope: Scope, manager: TaskManager): Promise<never> {
  const { host, probe, settings } = manager.context;
  const merges = settings.repartition || (settings.moreInputs ?? []).length > 0;
  const limitMs = STALLED_AFTER_MS + settings.commitEveryMs + (merges ? settings.patienceMs : 0);
  let watched: Progress[] = [];
  for (;;) {
    await scope.sleep(CHECK_EVERY_MS);
    const nowMs = host.nowMs();
    const known = new Map(watched.map((progress) => [progress.task, progress]));
    watched = manager.tasks.map((task) => known.get(task) ?? new Progress(task));
    for (const progress of watched) progress.update(nowMs);
    const waitedMs = ({ waitingSinceMs = nowMs }: Progress): number => nowMs - waitingSinceMs;

    const stalled = watched.filter((progress) => waitedMs(progress) >= limitMs);
    const recovered = watched.filter((progress) => progress.stalled && waitedMs(progress) < limitMs);
    for (const progress of watched) progress.stalled = waitedMs(progress) >= limitMs;
    if (recovered.length > 0)
      probe.log('info', 'Stalled partitions are moving again', { partitions: namesOf(recovered) });
    if (stalled.length === 0) continue;
    probe.log('warn', 'Partitions are stalled', {
      partitions: namesOf(stalled),
      seconds: Math.round(Math.max(...stalled.map(waitedMs)) / 1000),
      cause: causeOf(stalled[0].task),
    });
  }
}

function causeOf(task: Task): string {
  const { trouble, lag } = task.status();
  return (
    trouble ??
    (lag === undefined ? 'The input cannot be fetched.' : 'Input is waiting, but no commit has gone through.')
  );
}

/** Kafka's own tools write a partition as `ticks-3`. */
function namesOf(watched: readonly Progress[]): string {
  return watched.map(({ task: { place } }) => `${place.topic}-${place.partition}`).join();
}
