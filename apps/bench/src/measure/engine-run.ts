import type { EngineFigures, EngineJob } from '../probes/engine-job';
import type { Session } from '../suite';
import { runProbe } from './probe';
import { alternate } from './statistics';

export type EngineCase = Omit<EngineJob, 'scratchDir'>;

/** The speed of a wrong answer is no result, so a wrong verdict fails the suite. */
export async function runEngine(session: Session, job: EngineCase): Promise<EngineFigures> {
  const figures = await runProbe<EngineFigures>('engine', { ...job, scratchDir: session.scratchDir });
  if (figures.wrongVerdicts === 0) return figures;
  throw new Error(`${figures.wrongVerdicts} wrong verdicts on ${JSON.stringify(job.stream)}`);
}

/** The medians of each job, over as many runs as the command line asks for. */
export function compareEngines(session: Session, jobs: readonly EngineCase[]): Promise<EngineFigures[]> {
  return alternate(session.runs ?? 1, jobs, (job) => runEngine(session, job));
}
