import { SieveError } from '@ticksieve/engine';
import type * as Extensions from 'fs-native-extensions';
import { createRequire } from 'node:module';
import type Binding from 'rocksdb-native';

const REMEDY =
  'On Linux it needs x64 or arm64, libatomic (apt-get install libatomic1), glibc 2.34 or later, and a libstdc++ with ' +
  'GLIBCXX_3.4.30, as in Debian 12 or Ubuntu 22.04. On an older system or Alpine, use the image of deploy/Dockerfile. ' +
  'If the file is damaged, install ticksieve again.';

/** An `import` that fails cannot be explained: Node prints its stack trace even where it is caught. */
function load(name: string): unknown {
  try {
    return createRequire(import.meta.url)(name);
  } catch (error) {
    const { message } = ((error as Error).cause ?? error) as Error;
    const words = `the binary of ${name} cannot be loaded: ${message.split('\n')[0]}\n${REMEDY}`;
    throw new SieveError('fatal', 'native_binary', words, { cause: error });
  }
}

export type RocksDB = Binding;
export const RocksDB = load('rocksdb-native') as typeof Binding;
export const { tryLock } = load('fs-native-extensions') as typeof Extensions;
