import { buildProduct, DIST } from '../measure/cli';
import { runProbe } from '../measure/probe';
import type { LibraryJob } from '../probes/library';
import type { Row, Session, Tables } from '../suite';
import { workload } from '../workload';

export async function librarySuite(session: Session): Promise<Tables> {
  await session.shared(buildProduct);
  const stream = workload('random', session.sized(2_000_000, 5000));
  const library: Row[] = [];
  for (const method of ['push', 'pushMany'] as const) {
    const job: LibraryJob = { module: `${DIST}/index.js`, method, stream };
    library.push(session.note({ method, ...(await runProbe<Row>('library', job)) }));
  }
  return { library };
}
