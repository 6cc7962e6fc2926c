// Nx wants a library imported either always or lazily, and `run` always needs this one.
export { openScratchStore } from '@ticksieve/store';
