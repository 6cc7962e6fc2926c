import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, it } from 'vitest';
import manifest from '../../../package.json';
import { ROOT, workspace } from './test-support/cli';

it('prints its version', async () => {
  expect(await workspace().run('--version')).toMatchObject({ status: 0, stdout: `${manifest.version}\n` });
});

it('gives every command an example, and docs/commands.md has all of its options', async () => {
  const { run } = workspace();
  const listed = (await run('--help')).stdout.split('Commands:')[1].split('\n\n')[0];
  const commands = [...listed.matchAll(/^ {2}(?!help)([a-z]+) /gm)].map(([, name]) => name);
  expect(commands).toEqual(expect.arrayContaining(['run', 'replay', 'publish', 'tail', 'dedup']));
  const sections = readFileSync(join(ROOT, 'docs/commands.md'), 'utf8').split(/^## /m);
  for (const command of commands) {
    const { status, stdout } = await run([command, '--help']);
    expect([status, stdout]).toEqual([
      0,
      expect.stringMatching(new RegExp(`Examples?:\\n.*ticksieve ${command}`)),
    ]);
    const section = sections.find((text) => text.startsWith(`${command}\n`));
    const options = [...stdout.matchAll(/^ {2}(?:-\w, )?(--(?!help|config)[a-z-]+)/gm)].map(
      ([, name]) => name,
    );
    expect(
      options.filter((option) => !section?.includes(option)),
      command,
    ).toEqual([]);
  }
});

it.each([
  ['replai', 'Did you mean replay?'],
  ['replay a.csv', '--out'],
  ['replay absent.csv --out out', 'there is no file absent.csv'],
  ['replay a.csv --out a.csv', 'not a directory'],
  ['replay a.csv --out out --config absent.yaml', 'absent.yaml'],
  ['check --offline bad.yaml', 'bad.yaml:1: unknown key alert. Did you mean alerts?'],
  ['dedup a.csv --key a --memory lots', '64MB'],
])('`%s` exits 2 with one plain message', async (args, message) => {
  const result = await workspace({ 'a.csv': 'a\n', 'bad.yaml': 'alert: []' }).run(args);
  expect(result).toMatchObject({ status: 2, stdout: '', stderr: expect.stringContaining(message) });
  expect(result.stderr).not.toContain('    at ');
});

it('ends quietly when its reader leaves', async () => {
  const rows = Array.from({ length: 200_000 }, (_, index) => `${index},some padding\n`).join('');
  const { child, ended } = workspace({ 'a.csv': `id,text\n${rows}` }).start('dedup a.csv --key id');
  child.stdout.once('data', () => child.stdout.destroy());
  expect(await ended).toMatchObject({ status: 0, stderr: '' });
});
