// Rewrites every page with a rising round number until it is killed or fails, printing each finished round.
import { openDisk } from '../disk';
import { KEYS, pageOf } from './pages';

const store = await (await openDisk(process.argv[2])).open('p');
const [first] = await store.read([KEYS[0]]);
const start = first ? Buffer.from(first).readUInt32LE() : 0;
try {
  for (let round = start + 1; round < start + 2000; round++) {
    await store.write(KEYS.map((key) => ({ key, bytes: pageOf(round) })));
    console.log(round);
  }
} catch (error: any) {
  console.log(error.remedy, error.code);
  await store.close();
}
