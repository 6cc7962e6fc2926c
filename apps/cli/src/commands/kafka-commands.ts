import { Verdict, VERDICT_NAMES } from '@ticksieve/engine';
import { DEFAULT_STREAM } from '@ticksieve/generator';
import { Argument, InvalidArgumentError, Option, type Command } from 'commander';
import { reportFailure } from '../exit';
import { configOption, examples, inputFormatOption } from './define';

const NEW_TOPIC_PARTITIONS = 6;

function numberOption(
  flags: string,
  description: string,
  initial: number,
  least: number,
  most: number,
  whole = true,
): Option {
  return new Option(flags, description).default(initial).argParser((text) => {
    const value = text.trim() === '' ? NaN : Number(text.replaceAll('_', ''));
    if (value >= least && value <= most && (!whole || Number.isInteger(value))) return value;
    throw new InvalidArgumentError(`It must be a ${whole ? 'whole ' : ''}number from ${least} to ${most}.`);
  });
}

function shareOption(flags: string, description: string, initial: number, most = 1): Option {
  return numberOption(flags, description, initial, 0, most, false);
}

function partitionsOption(): Option {
  return numberOption(
    '--partitions <count>',
    'for the topic, if it has to be created',
    NEW_TOPIC_PARTITIONS,
    1,
    10_000,
  );
}

function addRun(program: Command): void {
  program
    .command('run')
    .description('join the consumer group and process the input topic, exactly once')
    .addOption(configOption())
    .option('--until-caught-up', 'exit once the group has committed the input that existed at the start')
    .addHelpText('after', examples('run --config ticksieve.yaml'))
    .action(async (options) => {
      const { run } = await import('../run/run');
      // Idle worker threads, or an exporter that retries a dead collector, would keep the process alive.
      process.exit(await run(options).then(() => 0, reportFailure));
    });
}

function addPublish(program: Command): void {
  program
    .command('publish')
    .description("send files' rows to the input topic as ticks, keyed by symbol")
    .argument('<file...>', 'Parquet, or CSV or JSON Lines, plain or gzipped; - is standard input')
    .addOption(configOption())
    .addOption(inputFormatOption())
    .option('--merge', 'interleave the files by event time')
    .addOption(partitionsOption())
    .addHelpText('after', examples('publish trades.csv --config ticksieve.yaml'))
    .action(async (paths, options) => (await import('../topics/publish')).publish(paths, options));
}

function addTail(program: Command): void {
  program
    .command('tail')
    .description('print committed output, decoded, as JSON Lines')
    .addArgument(
      new Argument('<output>', 'which topic').choices([
        'clean',
        'features',
        'events',
        'rejected',
        'bars',
        'latest',
      ]),
    )
    .addOption(configOption())
    .option('-f, --follow', 'keep printing new records; the default on a terminal')
    .option('--no-follow', 'stop at the present end; the default otherwise')
    .option(
      '--from <start>',
      'earliest, latest, an ISO time with its zone, or how long ago, such as 5m',
      'earliest',
    )
    .option('--symbol <symbol>', "only this symbol's records")
    .addHelpText('after', examples('tail features --symbol IBM --from latest', 'tail rejected --no-follow'))
    .action(async (output, options) => (await import('../topics/tail')).tail(output, options));
}

function addGenerate(program: Command): void {
  const stream = DEFAULT_STREAM;
  program
    .command('generate')
    .description('make a seeded stream with duplicates, disorder and gaps, and print its true counts')
    .addOption(
      new Option(
        '-o, --out <file>',
        'a .csv or .jsonl file; by default JSON Lines on standard output',
      ).conflicts('topic'),
    )
    .option('--topic [name]', 'send to Kafka instead: to this topic, or to topics.input')
    .addOption(configOption())
    .addOption(partitionsOption())
    .addOption(
      numberOption('-n, --ticks <count>', 'records in all, duplicates included', stream.ticks, 0, 2e9),
    )
    .addOption(
      numberOption('--seed <number>', 'the same seed gives the same stream', stream.seed, 0, 2 ** 32 - 1),
    )
    .addOption(
      numberOption('--symbols <count>', 'a few of them are busy, and most are quiet', stream.symbols, 1, 1e7),
    )
    .addOption(
      numberOption(
        '--rate <ticks>',
        'distinct ticks in a second of event time',
        stream.ticksPerSecond,
        0.001,
        1e9,
        false,
      ),
    )
    .option('--live', 'start from now, and send each tick when its time comes')
    .addOption(
      shareOption('--duplicates <share>', 'records that copy an earlier one', stream.duplicateShare, 0.99),
    )
    .addOption(shareOption('--disorder <share>', 'ticks held back by up to 200ms', stream.disorderShare))
    .addOption(shareOption('--gaps <share>', 'ticks that follow lost sequence numbers', stream.gapShare))
    .addOption(shareOption('--quotes <share>', 'ticks that are quotes', stream.quoteShare))
    .addOption(
      shareOption('--amendments <share>', 'ticks that cancel or correct a trade', stream.amendmentShare, 0.5),
    )
    .addOption(
      numberOption(
        '--parties <count>',
        'accounts that trade; 0 leaves the field out',
        stream.parties,
        0,
        1e7,
      ),
    )
    .addOption(
      new Option('--ids <kind>', '12 rising digits, or 32 random characters')
        .choices(['rising', 'random'])
        .default(stream.ids),
    )
    .option('--json', 'print the counts as JSON')
    .addHelpText(
      'after',
      examples(
        'generate --ticks 1000000 --duplicates 0.2 --out ticks.csv',
        'generate --topic --live --rate 1000',
      ),
    )
    .action(async (options) => (await import('../generate/generate')).generate(options));
}

function addReset(program: Command): void {
  program
    .command('reset')
    .description('make a stopped app read its input again, after saying what that means for the outputs')
    .addOption(configOption())
    .option('--to <start>', 'earliest, an ISO time with its zone, or how long ago, such as 2h', 'earliest')
    .option('--keep-state', 'keep the remembered ids and the windows')
    .option('-y, --yes', 'do not ask for confirmation')
    .addHelpText('after', examples('reset --config ticksieve.yaml --to 2025-01-06T14:30:00Z'))
    .action(async (options) => (await import('../topics/reset')).reset(options));
}

function addPreload(program: Command): void {
  program
    .command('preload')
    .description('make a stopped app remember historical ticks, without emitting them')
    .argument('<file...>', 'Parquet, or CSV or JSON Lines, plain or gzipped; - is standard input')
    .addOption(configOption())
    .addOption(inputFormatOption())
    .addHelpText('after', examples('preload serials.csv --config ticksieve.yaml'))
    .action(async (paths, options) => (await import('../topics/preload')).preload(paths, options));
}

function addRedrive(program: Command): void {
  program
    .command('redrive')
    .description('send rejected records to the input topic again, each of them once')
    .addOption(configOption())
    .addOption(
      new Option('--reason <reason>', 'only those rejected for this reason').choices(
        VERDICT_NAMES.slice(Verdict.Invalid),
      ),
    )
    .option(
      '--from <start>',
      'only those rejected since: earliest, an ISO time with its zone, or how long ago, such as 2h',
      'earliest',
    )
    .addHelpText('after', examples('redrive --config ticksieve.yaml --reason invalid --from 2h'))
    .action(async (options) => (await import('../redrive/redrive')).redrive(options));
}

export function addKafkaCommands(program: Command): void {
  for (const add of [addRun, addPublish, addTail, addGenerate, addReset, addPreload, addRedrive])
    add(program);
}
