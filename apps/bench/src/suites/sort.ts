import { mkdtemp, rm } from 'node:fs/promises';
import { join } from 'node:path';
import { Child } from '../measure/child';
import { startCli } from '../measure/cli';
import { ROW_FORMATS, writeTickFile } from '../measure/tick-file';
import type { Row, Session, Tables } from '../suite';
import { ID_KINDS } from '../workload';
import { historyCase } from './ids';

const MEMORY_MB = 128;

async function countLines(path: string): Promise<number> {
  return parseInt((await new Child('wc', ['-l', path]).finished()).output);
}

/** `sort` gets a buffer as large as the whole of the resident memory that `dedup` took, and compares plain bytes. */
export async function sortSuite(session: Session): Promise<Tables> {
  const dir = await mkdtemp(join(session.scratchDir, 'sort-'));
  const [input, output] = ['ticks.csv', 'unique.csv'].map((name) => join(dir, name));
  const column = 1 + ROW_FORMATS.csv.header.split(',').indexOf('event_id');
  const sort: Row[] = [];
  for (const { name } of session.select(ID_KINDS.map((ids) => ({ name: ids })))) {
    const counts = await writeTickFile(
      input,
      ROW_FORMATS.csv,
      historyCase(name, session.sized(10_000_000, 10_000)).stream,
    );
    const checked = async (child: Child): ReturnType<Child['finished']> => {
      const finished = await child.finished();
      const kept = (await countLines(output)) - 1;
      if (kept !== counts.accepted) throw new Error(`${kept} rows were kept of ${counts.accepted} distinct`);
      await rm(output);
      return finished;
    };
    const env = { LC_ALL: 'C', TMPDIR: dir };
    const ours = await checked(
      await startCli(
        session,
        ['dedup', input, '--key', 'event_id', '--out', output, '--memory', `${MEMORY_MB}MB`],
        { env },
      ),
    );
    const buffer = `${Math.ceil(Math.max(MEMORY_MB, ours.peakResidentMb))}M`;
    const theirs = await checked(
      new Child('sort', ['-u', '-t,', `-k${column},${column}`, '-S', buffer, '-o', output, input], env),
    );
    sort.push(
      session.note({
        ids: name,
        rows: counts.read,
        dedupSeconds: ours.seconds,
        sortSeconds: theirs.seconds,
        timeRatio: ours.seconds / theirs.seconds,
        dedupResidentMb: ours.peakResidentMb,
        sortResidentMb: theirs.peakResidentMb,
      }),
    );
  }
  await rm(dir, { recursive: true });
  return { sort };
}
