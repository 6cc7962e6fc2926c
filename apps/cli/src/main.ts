#!/usr/bin/env node
import { Command } from 'commander';
import manifest from '../../../package.json' with { type: 'json' };
import { examples } from './commands/define';
import { addFileCommands } from './commands/file-commands';
import { addKafkaCommands } from './commands/kafka-commands';
import { freeDeadBuffers } from './dead-buffers';
import { exitOnClosedOutput, reportFailure } from './exit';
import { limitHeapGrowth } from './heap-growth';

const program = new Command('ticksieve')
  .description(manifest.description)
  .version(manifest.version)
  .showHelpAfterError('Add --help for the options and an example.')
  .addHelpText(
    'after',
    examples('init trades.csv > ticksieve.yaml', 'replay trades.csv --config ticksieve.yaml --out results'),
  )
  .exitOverride();

addFileCommands(program);
addKafkaCommands(program);

exitOnClosedOutput();
process.on('uncaughtException', (error) => process.exit(reportFailure(error)));
limitHeapGrowth();
freeDeadBuffers();
try {
  await program.parseAsync();
} catch (error) {
  process.exitCode = reportFailure(error);
}
