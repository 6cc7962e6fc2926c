import { InvalidArgumentError, Option, type Command } from 'commander';
import type { CheckOptions } from '../check/check';
import { parseSize } from '../config/quantities';
import type { DedupOptions } from '../dedup/dedup';
import type { InitOptions } from '../init/init';
import type { ReplayOptions } from '../replay/replay';
import { configOption, examples, inputFormatOption } from './define';

const MB = 2 ** 20;

export function addFileCommands(program: Command): void {
  program
    .command('replay')
    .description('run the engine over CSV, JSON Lines or Parquet files, with no broker')
    .argument('<file...>', 'input files in order, plain or gzipped; - is standard input')
    .requiredOption('-o, --out <dir>', 'where the results go')
    .addOption(configOption())
    .option('--merge', 'interleave the files by event time')
    .addOption(
      new Option('--format <format>', 'of the results').choices(['jsonl', 'csv', 'parquet']).default('jsonl'),
    )
    .addOption(inputFormatOption())
    .option('--verify', 'recompute everything from scratch, and report the first difference')
    .addOption(
      new Option('--verify-every <n>', 'verify, but recompute the features of only one tick in n')
        .argParser(readCount)
        .implies({ verify: true }),
    )
    .addHelpText(
      'after',
      examples(
        'replay trades.csv --out results',
        'replay a.jsonl.gz b.jsonl.gz --merge --config feed.yaml --out results',
      ),
    )
    .action(async (paths: string[], options: ReplayOptions) =>
      (await import('../replay/replay')).replay(paths, options),
    );

  program
    .command('init')
    .description('draft a configuration from a sample of a file or a topic')
    .argument('[file]', 'a CSV, JSON Lines or Parquet sample; - is standard input')
    .addOption(new Option('-o, --out <file>', 'a new file to write').default('-', 'standard output'))
    .addOption(inputFormatOption())
    .option('--encoding <label>', 'of a file that is not UTF-8, such as gbk')
    .addOption(new Option('--topic <name>', 'sample this topic').conflicts(['inputFormat', 'encoding']))
    .option('-c, --config <file>', 'with --topic, a configuration that names the brokers and the registry')
    .addHelpText(
      'after',
      examples('init trades.csv > ticksieve.yaml', 'init --topic trades --config cluster.yaml'),
    )
    .action(async (path: string | undefined, options: InitOptions) =>
      (await import('../init/init')).init(path, options),
    );

  program
    .command('check')
    .description('validate a configuration and, where a broker answers, its topics and schemas')
    .argument('[file]', 'the configuration, in place of --config')
    .addOption(configOption())
    .option('--offline', 'contact nothing')
    .addOption(new Option('--online', 'fail if no broker answers').conflicts('offline'))
    .addHelpText(
      'after',
      examples('check --config ticksieve.yaml', 'check --config production.yaml --online'),
    )
    .action(async (path: string | undefined, options: CheckOptions) =>
      (await import('../check/check')).check(path, options),
    );

  program
    .command('dedup')
    .description('keep the first row for each key of any CSV or JSON Lines file, however large')
    .argument('<file>', 'plain or gzipped; - is standard input')
    .requiredOption('-k, --key <columns>', 'columns or dotted paths, separated by commas', readNames)
    .addOption(new Option('-o, --out <file>', 'where the rows go').default('-', 'standard output'))
    .addOption(
      new Option('--memory <size>', 'for keys; the rest go to disk')
        .argParser(readMemory)
        .default(256 * MB, '256MB'),
    )
    .option('--temp-dir <dir>', "for the keys on disk (default: the system's)")
    .option('--columns <names>', 'for a CSV file with no header, separated by commas', readNames)
    .option('--encoding <label>', 'as input.encoding, such as gbk; the rows are written in UTF-8')
    .addOption(inputFormatOption())
    .addHelpText('after', examples('dedup orders.csv --key venue,order_id --memory 64MB > unique.csv'))
    .action(async (path: string, options: DedupOptions) =>
      (await import('../dedup/dedup')).dedup(path, options),
    );
}

function readCount(text: string): number {
  if (!/^[1-9]\d{0,14}$/.test(text)) throw new InvalidArgumentError('Give a whole number from 1 on.');
  return Number(text);
}

function readMemory(text: string): number {
  if (!(parseSize(text) >= MB)) throw new InvalidArgumentError('Give a size of at least 1MB, such as 64MB.');
  return parseSize(text);
}

/** A repeated option adds to the list. */
function readNames(text: string, earlier: string[] = []): string[] {
  const names = text.split(',').map((name) => name.trim());
  if (names.includes('')) throw new InvalidArgumentError('A name is empty.');
  return [...earlier, ...names];
}
