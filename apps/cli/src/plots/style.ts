import library from 'uplot/dist/uPlot.min.css?raw';
import own from './plot.css?raw';

/** The style sheet of a page that draws a `TimePlot`. */
export const PLOT_STYLE = library + own;
