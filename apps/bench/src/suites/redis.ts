import { rm } from 'node:fs/promises';
import { join } from 'node:path';
import { freePort } from '@ticksieve/testkit';
import { Child } from '../measure/child';
import { runEngine } from '../measure/engine-run';
import { writeTickFile, type RowFormat } from '../measure/tick-file';
import { peakResidentMb } from '../measure/usage';
import type { Row, Session, Tables } from '../suite';
import { ID_KINDS, MEGABYTE } from '../workload';
import { historyCase } from './ids';

const DEDUP_BYTES = 32 * MEGABYTE;

const SET_NX: RowFormat = {
  header: '',
  write(out, batch, row) {
    const key = batch.getText(batch.symbol, row) + batch.getText(batch.eventId, row);
    out.text(`*4\r\n$3\r\nSET\r\n$${key.length}\r\n${key}\r\n$1\r\n1\r\n$2\r\nNX\r\n`);
  },
};

/** Redis at its fastest: commands encoded beforehand, one endless pipeline, no expiry and no persistence. */
async function timeRedis(commands: string): Promise<{ seconds: number; grownMb: number; keys: number }> {
  const port = String(await freePort());
  const server = new Child('redis-server', ['--bind', '127.0.0.1', '--port', port, '--save', '']);
  const countKeys = async (): Promise<number> =>
    parseInt((await new Child('redis-cli', ['-p', port, 'dbsize']).finished()).output);
  try {
    await server.until('listening', async () => (await countKeys().catch(() => NaN)) === 0, 20, 10_000);
    const idleMb = peakResidentMb(server.pid);
    const { seconds } = await new Child('sh', [
      '-c',
      'exec redis-cli -p "$0" --pipe < "$1"',
      port,
      commands,
    ]).finished();
    return { seconds, grownMb: peakResidentMb(server.pid) - idleMb, keys: await countKeys() };
  } finally {
    await server.stop('SIGKILL');
  }
}

export async function redisSuite(session: Session): Promise<Tables> {
  const commands = join(session.scratchDir, 'commands.resp');
  const redis: Row[] = [];
  for (const { name } of session.select(ID_KINDS.map((ids) => ({ name: ids })))) {
    const job = { ...historyCase(name, session.sized(10_000_000, 10_000)), dedupBytes: DEDUP_BYTES };
    const counts = await writeTickFile(commands, SET_NX, job.stream);
    const theirs = await timeRedis(commands).finally(() => rm(commands));
    if (theirs.keys !== counts.accepted)
      throw new Error(`Redis holds ${theirs.keys} of ${counts.accepted} ids`);
    const ours = await runEngine(session, job);
    const grownMb = ours.peakResidentMb - ours.idleResidentMb;
    const redisTicksPerSecond = counts.read / theirs.seconds;
    redis.push(
      session.note({
        ids: name,
        ticksPerSecond: ours.storedTicksPerSecond,
        redisTicksPerSecond,
        rateRatio: ours.storedTicksPerSecond / redisTicksPerSecond,
        growthMb: grownMb,
        redisGrowthMb: theirs.grownMb,
        memoryRatio: grownMb / theirs.grownMb,
      }),
    );
  }
  return { redis };
}
