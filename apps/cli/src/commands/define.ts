import { Option } from 'commander';

/** Help text for `addHelpText('after', ...)`. Each line is what follows `ticksieve`. */
export function examples(...lines: string[]): string {
  return `\nExample${lines.length > 1 ? 's' : ''}:\n${lines.map((line) => `  ticksieve ${line}`).join('\n')}`;
}

export function configOption(): Option {
  return new Option('-c, --config <file>', 'YAML configuration; without one, every setting has its default');
}

export function inputFormatOption(): Option {
  return new Option('--input-format <format>', 'for input whose name does not tell').choices([
    'csv',
    'jsonl',
    'parquet',
  ]);
}
