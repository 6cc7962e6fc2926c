import { relative } from 'node:path';
import { fileURLToPath } from 'node:url';
import type { TestProject } from 'vitest/node';
import { brokerUnavailable, startServices } from './services';

async function skipSuites(project: TestProject, reason: string): Promise<() => void> {
  if (process.env.CI === 'true') throw new Error(`The broker suites cannot run: ${reason}.`);
  const { testFiles } = await project.globTestFiles();
  const names = testFiles.map((file) => `  ${relative(project.config.root, file)}`).join('\n');
  project.config.runner = fileURLToPath(new URL('skipping-runner.ts', import.meta.url));
  return () => console.warn(`\nSKIPPED, since ${reason}:\n${names}\n`);
}

/** Starts the shared broker and registry, unless the environment names running ones. */
export async function setup(project: TestProject): Promise<(() => unknown) | undefined> {
  if (process.env.TICKSIEVE_TEST_BROKERS && process.env.TICKSIEVE_TEST_REGISTRY) return undefined;
  const reason = await brokerUnavailable();
  if (reason) return skipSuites(project, reason);
  const services = await startServices();
  process.env.TICKSIEVE_TEST_BROKERS = services.cluster.brokers.join();
  process.env.TICKSIEVE_TEST_REGISTRY = services.registry.url;
  return () => services.stop();
}
