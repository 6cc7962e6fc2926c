import type { Row } from '../suite';

const WIDTH = 720;
const HEIGHT = 380;
const FRAME = { left: 64, right: 590, top: 48, bottom: 324 };
const MARKED_SHARES = [0.5, 0.9, 0.99, 0.999, 0.9999];
const COLOURS = ['#0969da', '#bc4c00'];

function text(x: number, y: number, anchor: string, words: string, fill = '#424a53'): string {
  return `<text x="${x.toFixed(1)}" y="${y.toFixed(1)}" text-anchor="${anchor}" fill="${fill}">${words}</text>`;
}

function polyline(points: readonly (readonly number[])[], stroke: string, width: number): string {
  const path = points.map((point) => point.map((value) => value.toFixed(1)).join()).join(' ');
  return `<polyline points="${path}" fill="none" stroke="${stroke}" stroke-width="${width}"/>`;
}

/** 1, 2, 5, 10 and so on, from below the least to above the most. */
function marksAround(least: number, most: number): number[] {
  const marks = Array.from({ length: 27 }, (_, step) =>
    Number(`${[1, 2, 5][step % 3]}e${Math.floor(step / 3) - 3}`),
  );
  return marks.slice(
    marks.findLastIndex((mark) => mark <= least),
    marks.findIndex((mark) => mark > most) + 1,
  );
}

function logScale(from: number, to: number, fromPixel: number, toPixel: number): (value: number) => number {
  return (value) => fromPixel + ((toPixel - fromPixel) * Math.log(value / from)) / Math.log(to / from);
}

/** Each row has a `share`, and a latency in milliseconds under each program's name. Both axes are logarithmic. */
export function latencyPlot(curve: readonly Row[]): string {
  const programs = Object.keys(curve[0]).filter((key) => key !== 'share');
  const values = curve.flatMap((row) => programs.map((program) => Number(row[program])));
  const marks = marksAround(Math.min(...values), Math.max(...values));
  const yOf = logScale(marks[0], marks[marks.length - 1], FRAME.bottom, FRAME.top);
  const tailX = logScale(0.5, 0.0001, FRAME.left, FRAME.right);
  const xOf = (share: number): number => tailX(1 - share);
  const lines = programs.map((program) =>
    curve.map((row) => [xOf(Number(row.share)), yOf(Number(row[program]))]),
  );
  const endsY = lines.map((points) => points[points.length - 1][1]);
  return [
    `<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 ${WIDTH} ${HEIGHT}" width="${WIDTH}" font-family="sans-serif" font-size="13">`,
    `<rect width="${WIDTH}" height="${HEIGHT}" fill="#fff"/>`,
    text(
      FRAME.left,
      26,
      'start',
      'Milliseconds from the intended send time to a read_committed reader',
      '#1f2328',
    ),
    ...marks.flatMap((ms) => [
      polyline(
        [
          [FRAME.left, yOf(ms)],
          [FRAME.right, yOf(ms)],
        ],
        '#d8dee4',
        1,
      ),
      text(FRAME.left - 8, yOf(ms) + 4, 'end', String(ms)),
    ]),
    ...MARKED_SHARES.flatMap((share) => [
      polyline(
        [
          [xOf(share), FRAME.top],
          [xOf(share), FRAME.bottom],
        ],
        '#d8dee4',
        1,
      ),
      text(xOf(share), FRAME.bottom + 20, 'middle', `p${Number((100 * share).toFixed(2))}`),
    ]),
    ...programs.flatMap((program, index) => [
      polyline(lines[index], COLOURS[index], 2.5),
      // The upper label leans up and the lower one down, so that they stay apart where the lines meet.
      text(
        FRAME.right + 8,
        endsY[index] + (index === endsY.indexOf(Math.min(...endsY)) ? -3 : 12),
        'start',
        program,
        COLOURS[index],
      ),
    ]),
    '</svg>\n',
  ].join('\n');
}
