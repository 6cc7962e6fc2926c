import { SieveError } from '@ticksieve/engine';

const REINSTALL = 'Install ticksieve again on this machine, with its optional dependencies.';

/**
 * Loads a package that has a native binary, and says what to do if that fails. It takes the caller's `require`,
 * because Node prints the stack trace of a failed `import` even where the failure is caught.
 */
export function loadNative<Module>(
  require: (name: string) => unknown,
  name: string,
  advice = REINSTALL,
): Module {
  try {
    return require(name) as Module;
  } catch (error) {
    const { message } = ((error as Error).cause ?? error) as Error;
    const words = `the binary of ${name} cannot be loaded (${message.split('\n')[0]}). ${advice}`;
    throw new SieveError('fatal', 'native_binary', words, { cause: error });
  }
}
