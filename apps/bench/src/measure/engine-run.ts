import type { EngineFigures, EngineJob } from '../probes/engine-job';
import type { Session } from '../suite';
import { runProbe } from './probe';

export type EngineCase = Omit<EngineJob, 'scratchDir'>;

/** The speed of a wrong answer is no result, so a wrong verdict fails the suite. */
export async function runEngine(session: Session, job: EngineCase): Promise<EngineFigures> {
  const figures = await runProbe<EngineFigures>('engine', { ...job, scratchDir: session.scratchDir });
  if (figures.wrongVerdicts === 0) return figures;
  throw new Error(`${figures.wrongVerdicts} wrong verdicts on ${JSON.stringify(job.stream)}`);
}
