import { readFileSync } from 'node:fs';

/** Linux reports CPU time in hundredths of a second, whatever the kernel's own tick. */
const CLOCK_TICKS_PER_SECOND = 100;

/** User and system time of all the process's threads. */
export function cpuSeconds(pid: number): number {
  const stat = readFileSync(`/proc/${pid}/stat`, 'utf8');
  const [user, system] = stat
    .slice(stat.lastIndexOf(')') + 2)
    .split(' ')
    .slice(11, 13);
  return (Number(user) + Number(system)) / CLOCK_TICKS_PER_SECOND;
}

/** The kernel's high-water mark of resident memory. NaN for a process that is exiting. */
export function peakResidentMb(pid: number): number {
  return statusMb(pid, /VmHWM:\s*(\d+)/);
}

export function residentMb(pid: number): number {
  return statusMb(pid, /VmRSS:\s*(\d+)/);
}

function statusMb(pid: number, line: RegExp): number {
  return Number(line.exec(readFileSync(`/proc/${pid}/status`, 'utf8'))?.[1]) / 1024;
}
