export { openDisk } from './disk';
export { openScratchStore } from './scratch';
