import { SieveError } from '@ticksieve/engine';

const REMEDY =
  'On Linux it needs x64 or arm64, libatomic (apt-get install libatomic1), glibc 2.34 or later, and a libstdc++ with ' +
  'GLIBCXX_3.4.30, as in Debian 12 or Ubuntu 22.04. On an older system or Alpine, use the image of deploy/Dockerfile. ' +
  'If the file is damaged, install ticksieve again.';

/** Explains an error of the loader that the store's binaries share. Any other error is returned as it is. */
export function explainNativeFailure(error: unknown): unknown {
  if (!(error instanceof Error && 'code' in error)) return error;
  if (error.code !== 'CANNOT_LOAD' && error.code !== 'ADDON_NOT_FOUND') return error;
  const cause = error.cause instanceof Error ? error.cause.message : 'there is none for this system';
  const message = `a binary of the RocksDB store cannot be loaded: ${cause}.\n${REMEDY}`;
  return new SieveError('fatal', 'native_binary', message, { cause: error });
}
