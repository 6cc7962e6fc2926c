import { pathToFileURL } from 'node:url';
import { configError } from './document';

/** A library's message may quote a credential, so only the kind of error is told. */
function kindOf(error: unknown): string {
  return error instanceof Error
    ? String((error as NodeJS.ErrnoException).code ?? error.name)
    : 'not an Error';
}

/** Asks the user's module for an OAuth token. The module is first loaded by a command that connects to Kafka. */
export async function tokenFromModule(path: string): Promise<string> {
  const setting = `kafka.sasl.tokenModule (${path})`;
  const loaded = (await import(pathToFileURL(path).href).catch((error: unknown) => {
    throw configError(
      `${setting} or one of its imports cannot be loaded (${kindOf(error)}). Run it with node to see why`,
    );
  })) as { default?: unknown };
  if (typeof loaded.default !== 'function')
    throw configError(`${setting} must export a function as its default`);
  let token: unknown;
  try {
    token = await loaded.default();
  } catch (error) {
    // The adapter retries an error with no code, as suits an identity provider that is down for a moment.
    throw new Error(`${setting} threw ${kindOf(error)}`, { cause: error });
  }
  if (typeof token !== 'string') throw configError(`${setting} must return the token as a string`);
  return token;
}
