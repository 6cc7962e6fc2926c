import { Engine } from '@ticksieve/engine';
import type { Context } from '../context';
import type { Scope } from '../flow/scope';
import type { Manifest } from '../changelog/records';
import { unusable, type LocalStore } from './local-store';
import { reviveSettings } from './rules';

/** Opens an engine on a local store that is exactly at the checkpoint, and derives the index pages that it lacks. */
export async function openEngine(
  context: Context,
  scope: Scope,
  local: LocalStore,
  { rules, seed, symbols }: Manifest,
): Promise<Engine> {
  const { memory, settings, tuning } = context;
  const engine = await local.run(
    Engine.open({
      settings: reviveSettings(rules, settings.engine),
      seed,
      budget: memory.even,
      mostWindowBytes: memory.mostWindowBytes,
      filter: settings.filter,
      limits: tuning.engineLimits,
    }),
  );
  if (symbols > 0 && symbolsOf(engine) === 0) throw unusable('has lost its pages');
  while (await local.run(engine.warm())) {
    await storeDerived(engine, local);
    scope.check();
  }
  return engine;
}

/** Retired ones count, since they have state too. */
export function symbolsOf(engine: Engine): number {
  const { symbols, retiredSymbols } = engine.stats();
  return symbols + retiredSymbols;
}

/**
 * Stores the index pages that the engine has rebuilt. The engine must have processed nothing yet, so that no other
 * page has changed.
 */
export async function storeDerived(engine: Engine, local: LocalStore): Promise<void> {
  const checkpoint = engine.checkpoint();
  await local.keepDerived(checkpoint.changes.filter(({ derived }) => derived));
  checkpoint.stored();
}
