import { resetApp, SILENT_PROBE } from '@ticksieve/runtime';
import { createInterface } from 'node:readline/promises';
import { loadConfig, type Config } from '../config';
import { usageError } from '../files/input-files';
import { formatCount } from '../printable';
import { runtimeSettings, withPorts } from '../run/wiring';
import { parseMomentMs } from './moment';

export interface ResetOptions {
  readonly config?: string;
  readonly to: string;
  readonly keepState?: boolean;
  readonly yes?: boolean;
}

export async function reset(options: ResetOptions): Promise<void> {
  const { keepState = false } = options;
  const to = options.to === 'earliest' ? options.to : parseMomentMs('--to', options.to, 'earliest');
  const config = await loadConfig(options.config);
  process.stdout.write(consequences(config, to, keepState));
  if (!options.yes) await confirm(config.app);

  const offsets = await withPorts(config, SILENT_PROBE, (ports) =>
    resetApp(runtimeSettings(config), ports, { to, keepState }),
  );
  const lines = offsets.map(
    ({ topic, partition, offset }) => `  ${topic} partition ${partition}: offset ${formatCount(offset)}\n`,
  );
  process.stdout.write(`The next "ticksieve run" starts from:\n${lines.join('')}`);
}

function consequences(config: Config, to: 'earliest' | number, keepState: boolean): string {
  const { app, topics, inputs, barsTopic } = config;
  const start =
    to === 'earliest'
      ? `${inputs.length > 1 ? 'their' : 'its'} earliest record`
      : `the first record stamped ${new Date(to).toISOString()} or later`;
  const meanings = keepState
    ? [
        'Remembered ids, windows, sequences and alerts are kept, up to the last committed tick. If that cannot be done, nothing is reset.',
        `A tick that is read again is dropped as a duplicate, or rejected as too_old beyond dedup.horizon. One with no id and no seq is written to ${topics.clean} and counted in the windows a second time.`,
        `Rejected records are written to ${topics.rejected} again.`,
      ]
    : [
        'Every remembered id, window, sequence and alert is forgotten.',
        `Every tick that is read again is written to ${topics.clean} and ${topics.features} a second time, and ${topics.events} and ${topics.rejected} repeat too. To avoid that, delete those topics or name new ones before the next run.`,
        'Features start from empty windows.',
      ];
  const bars = keepState
    ? `Bars keep their revision numbers, unless ticks with no id and no seq have to be taken from ${topics.clean}.`
    : `Revision numbers start at 0 again, so a bar in ${barsTopic} can be followed by a lower revision. Delete that topic or name a new one, unless its readers keep each bar's last record.`;
  const latest = `${topics.latest} keeps each symbol's old values until that symbol is read again. Delete the topic to be rid of them.`;
  const lines = [
    ...meanings,
    ...(barsTopic ? [bars] : []),
    ...(topics.latest && !keepState ? [latest] : []),
    'Input before that point that has not been read yet is never read.',
    'Nothing is deleted from the output topics.',
  ];
  return `This makes the app "${app}" read ${inputs.map(({ topic }) => topic).join(', ')} from ${start}.\n${lines.map((line) => `- ${line}\n`).join('')}\n`;
}

async function confirm(app: string): Promise<void> {
  if (!process.stdin.isTTY) throw usageError('nothing was reset. Add --yes to go ahead.');
  const terminal = createInterface(process.stdin, process.stderr);
  // Ctrl-C and Ctrl-D close the prompt, and count as no.
  const closed = new Promise<string>((resolve) => terminal.once('close', () => resolve('')));
  const answer = await Promise.race([
    closed,
    terminal.question(`Type the app's name, ${app}, to go ahead: `),
  ]);
  terminal.close();
  if (answer.trim() !== app) throw usageError('nothing was reset.');
}
